"""The `centitick` command."""

import click

import loaders
from ecs.cli._bench import bench
from ecs.cli._common import ReportingGroup
from ecs.cli._levels import check, convert, info
from ecs.cli._play import play
from ecs.cli._render import render
from ecs.cli._replay import replay
from ecs.cli._run import run
from ecs.cli._sweep import sweep

__all__ = ["main"]


@click.group(
    cls=ReportingGroup,
    commands=[run, play, render, replay, sweep, check, info, convert, bench],
    epilog=f"Bundled levels: {', '.join(loaders.bundled())}.",
)
@click.version_option(package_name="centitick")
def main() -> None:
    """Run, check and convert levels, and measure collision throughput.

    A LEVEL is a file, a level folder, or the name of a bundled level.
    """
