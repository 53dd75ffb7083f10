"""dask's TLS settings, from the config's `cluster.tls`."""

import shlex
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
