"""The totals of one level's runs."""

from collections import Counter
from typing import Any

from ecs.sweep._records import Result, Row


class Summary:
    def __init__(self) -> None:
        self._outcomes: Counter[str] = Counter()
        self._scores: Counter[int] = Counter()
        self._ticks = 0
        self._failed = 0

    def add(self, result: Result) -> None:
        if isinstance(result, Row):
            self._outcomes[result.outcome] += 1
            self._scores[result.score] += 1
            self._ticks += result.ticks
        elif result.seed is not None:
            self._failed += 1

    def facts(self, seeds: int) -> dict[str, Any]:
        rows = self._outcomes.total()
        facts: dict[str, Any] = {
            "rows": rows,
            "failed": self._failed,
            "not_run": seeds - rows - self._failed,
            "outcomes": dict(sorted(self._outcomes.items())),
        }
        if rows:
            facts["mean_ticks"] = self._ticks / rows
            facts["mean_score"] = sum(score * count for score, count in self._scores.items()) / rows
            facts["min_score"], facts["max_score"] = min(self._scores), max(self._scores)
        return facts
