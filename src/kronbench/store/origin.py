"""What it takes to repeat a run: its command, the code's commit, the date and the machine."""

import os
import platform
import re
import shlex
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from kronbench.config.paths import HOME

_COMMAND = "KRONBENCH_COMMAND"


def note_command() -> None:
    """In the controlling process: leave the command, as the user would type it, for the jobs to find."""
    program, words = ["snakemake"], sys.argv[1:]
    if "--snakefile" in words and words[(at := words.index("--snakefile")) + 1] == str(HOME / "Snakefile"):
        program, words = ["kronbench", "run"], words[:at] + words[at + 2 :]
        words = [word for word in words if word != "--logger=kronbench"]
    os.environ[_COMMAND] = shlex.join([*program, *(word.removeprefix(f"{HOME}{os.sep}") for word in words)])


def origin() -> dict[str, Any]:
    return {
        "command": os.environ.get(_COMMAND),
        "commit": _commit(),
        "date": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        "processor": _processor(),
        "cores": os.cpu_count(),
        "system": platform.platform(),
    }


def _commit() -> str | None:
    """Of a checkout, with `-dirty` if it has been edited. An installed package has only its version."""
    if not (HOME / ".git").exists():
        return None
    command = ["git", "-C", str(HOME), "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None


def _processor() -> str:
    linux = Path("/proc/cpuinfo")
    named = re.search(r"^model name\s*: (.+)", linux.read_text() if linux.exists() else "", re.MULTILINE)
    return named[1] if named else platform.processor() or platform.machine()
