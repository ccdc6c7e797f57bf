"""The `centitick` command."""

import click

import loaders
from ecs.cli._commands import bench, check, convert, info, play, render, replay, run
from ecs.cli._compile import compile_code
from ecs.cli._deaths import deaths
from ecs.cli._output import ReportingGroup
from ecs.cli._solve import solve
from ecs.cli._sweep import sweep

__all__ = ["main"]


@click.group(
    cls=ReportingGroup,
    commands=[
        run,
        play,
        render,
        replay,
        solve,
        sweep,
        deaths,
        check,
        info,
        convert,
        bench,
        compile_code,
    ],
    epilog=f"Bundled levels: {', '.join(loaders.bundled())}.",
)
@click.version_option(package_name="centitick")
def main() -> None:
    """Run, play, draw, check and convert levels.

    A LEVEL is a file, a level folder, or the name of a bundled level.
    """
