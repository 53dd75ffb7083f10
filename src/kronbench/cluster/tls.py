"""dask's TLS settings: the config's `cluster.tls`, or else a certificate made for one run."""

import atexit
import shlex
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from distributed import Security

from kronbench.errors import UserError


class _QuotedForWorkers(Security):
    """dask-jobqueue pastes the workers' paths into a shell script as they are."""

    def get_tls_config_for_role(self, role: str) -> dict[str, Any]:
        config = super().get_tls_config_for_role(role)
        if role != "worker":
            return config
        return {key: value and shlex.quote(value) for key, value in config.items()}


def temporary(folder: Path) -> dict[str, str]:
    """A `cluster.tls` whose one new file only the user can read. It is removed when the process ends."""
    made = Security.temporary()
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", prefix="dask-", suffix=".pem", dir=folder, delete=False) as file:
        atexit.register(Path(file.name).unlink, missing_ok=True)
        file.write(made.tls_client_cert + made.tls_client_key)
    return in_one_file(file.name)


def in_one_file(path: str) -> dict[str, str]:
    """The `cluster.tls` of a file that holds a self-signed certificate and its key."""
    return dict.fromkeys(["ca_file", "cert", "key"], path)


def security(tls: Mapping[str, str]) -> Security:
    """One certificate for every role. Paths are made absolute, since PBS starts a job in the home folder."""
    paths = {part: Path(path).expanduser().absolute() for part, path in tls.items()}
    for part, path in paths.items():
        if not path.is_file():
            raise UserError(f"cluster.tls.{part}: there is no file {path}.")
    roles = {
        f"tls_{role}_{part}": str(paths[part])
        for role in ("client", "scheduler", "worker")
        for part in ("cert", "key")
    }
    return _QuotedForWorkers(tls_ca_file=str(paths["ca_file"]), require_encryption=True, **roles)
