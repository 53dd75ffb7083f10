"""`kronbench run`: Snakemake, on the workflow that the package carries."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from kronbench.config.paths import HOME
from kronbench.config.text import read_yaml

_CONFIG_OPTIONS = ("--configfile", "--configfiles")
_CORE_OPTIONS = ("-c", "--cores", "-j", "--jobs", "-e", "--executor", "--profile", "--workflow-profile")


def snakemake_arguments(words: list[str]) -> list[str]:
    """The user's options, in which `config/papers.yaml` and the like may mean the package's own."""
    arguments, option = ["--logger=kronbench", "--snakefile", str(HOME / "Snakefile")], ""
    if not any(word.startswith(_CORE_OPTIONS) for word in words):
        arguments = ["--cores", "all", *arguments]
    for word in words:
        if word.startswith("-"):
            option = word
        elif option in (*_CONFIG_OPTIONS, "--workflow-profile"):
            if not Path(word).exists() and (HOME / word).exists():
                word = str(HOME / word)
            if option in _CONFIG_OPTIONS:
                read_yaml(Path(word))  # Snakemake reads it first, and would not say which line is wrong
        arguments.append(word)
    return arguments


def run(options: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Run a study in this folder. Takes Snakemake's options, such as --cores 2."""
    os.execv(sys.executable, [sys.executable, "-P", "-m", "snakemake", *snakemake_arguments(options or [])])
