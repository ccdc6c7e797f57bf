"""Searching for a way to win a level. See docs/solving.md."""

from ecs.solve._verdict import Missed, Verdict, solve

__all__ = ["Missed", "Verdict", "solve"]
