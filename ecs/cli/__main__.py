"""Lets `python -m ecs.cli` stand in for the `centitick` command."""

from ecs.cli import main

main(prog_name="centitick")
