# The jobs run in Snakemake's own Python. If that lacks kronbench, --software-deployment-method conda builds
# one environment for the whole workflow, with the kronbench that these rules belong to.

import json
import os
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from snakemake.sourcecache import HostingProviderFile, LocalGitFile


def origin_of(folder):
    """What pip takes for the repository of this folder, and its src/ if the rules are read from a copy."""
    if isinstance(folder, HostingProviderFile):
        return f"git+https://{folder.host}/{folder.repo}@{folder.ref}", []
    if isinstance(folder, LocalGitFile):
        return f"git+{Path(folder.repo_path).resolve().as_uri()}@{folder.ref}", []
    top = Path(str(folder)).resolve().parents[1]
    return top.as_uri(), [str(top / "src")]


def environment_with(package):
    # Snakemake adds its own version of Python. A job that it submits must also find its own version of itself.
    packages = [f"kronbench @ {package}", f"snakemake=={version('snakemake')}"]
    environment = {
        "channels": ["conda-forge"],
        "dependencies": ["pip", {"pip": packages}],
    }
    file = Path(workflow.snakemake_tmp_dir, "kronbench.conda.yaml")
    file.write_text(json.dumps(environment))
    return str(file)


if not find_spec("kronbench"):
    package, sources = origin_of(workflow.current_basedir)

    conda: environment_with(package)

    if not workflow.injected_conda_envs:
        sys.exit(
            "Error: kronbench is not installed. Add --software-deployment-method conda, "
            f"or run: pip install 'kronbench @ {package}'"
        )
    # Snakemake puts the environment last, and only for itself. The jobs' processes need the same libraries.
    first = [*sources, sys.path.pop()]
    sys.path[:0] = first
    # As PYTHONPATH, it would also reach conda itself and the jobs of other rules.
    os.environ.update(KRONBENCH_PYTHONPATH=os.pathsep.join(first))
