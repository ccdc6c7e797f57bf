"""The warnings of one compilation."""

from loaders._errors import Location, Problem
from loaders.bzw._limits import MAX_WARNINGS


class Report:
    """Keeps each warning once, however often groups and includes repeat its cause."""

    def __init__(self) -> None:
        self._problems: dict[Problem, None] = {}

    def warn(self, location: Location, message: str) -> None:
        if len(self._problems) <= MAX_WARNINGS:
            self._problems[Problem(location, message)] = None

    def problems(self) -> tuple[Problem, ...]:
        found = list(self._problems)
        shown = sorted(found[:MAX_WARNINGS], key=lambda p: (p.location.file, p.location.line))
        message = f"there are more than {MAX_WARNINGS:,} warnings, and the rest are not shown"
        return (*shown, *(Problem(extra.location, message) for extra in found[MAX_WARNINGS:]))
