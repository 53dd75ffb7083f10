"""The `kronbench` command. Each subcommand is a module."""

from kronbench.cli.application import app, init, inspect, main, restore, run

__all__ = ["app", "init", "inspect", "main", "restore", "run"]
