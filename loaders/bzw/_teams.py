"""Team numbers: 0 for rogues, then red, green, blue and purple."""

from loaders.bzw._block import Block
from loaders.bzw._report import Report

_LAST_TEAM = 4


def teams_of(block: Block, key: str, report: Report) -> list[int]:
    # Rogues have no base.
    allowed = range(1 if block.type.header == "base" else 0, _LAST_TEAM + 1)
    teams = []
    for statement in block.all(key):
        teams += [team for team in statement.values if team in allowed]
        if not statement.values or not all(team in allowed for team in statement.values):
            message = f"a {block.type.header}'s team is a number from {allowed[0]} to {allowed[-1]}"
            report.warn(block.locate(statement), message)
    return teams


def team_of(block: Block, key: str, report: Report) -> int | None:
    return teams[-1] if (teams := teams_of(block, key, report)) else None
