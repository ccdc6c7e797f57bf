"""What `info` prints of a map: how its game, player and rates were chosen, and its layers."""

from typing import Any

import click

import loaders
from ecs.cli._output import show

_COLUMNS = ("layer", "label", "kind", "count", "why")


def meaning_of(level: loaders.Level) -> dict[str, Any] | None:
    """Return the loader's account of a map. Level JSON may hold anything under the same key."""
    match level.metadata:
        case {
            "rates": dict(rates),
            "meaning": {"game": list(), "player": str(), "rates": dict(why), "layers": list(rows)},
        } if rates.keys() == why.keys() and all(map(_is_row, rows)):
            return dict(level.metadata["meaning"])
    return None


def _is_row(row: object) -> bool:
    return isinstance(row, dict) and row.keys() >= set(_COLUMNS)


def show_meaning(level: loaders.Level, meaning: dict[str, Any]) -> None:
    places = [f"at {each.x},{each.y}: " for each in level.entities if each.kind == "player"]
    facts = {"player": "".join(places[:1]) + meaning["player"]}
    for name, rate in level.metadata["rates"].items():
        if name == "speed" or level.game == "platformer":
            facts[name] = f"{rate}: {meaning['rates'][name]}"
    click.echo(f"\nwhy {_cell(level.game)}:")
    for reason in meaning["game"]:
        click.echo(f"  {_cell(reason)}")
    click.echo()
    show(facts, as_json=False)
    if not meaning["layers"]:
        return
    rows = [_COLUMNS, *([_cell(row[name]) for name in _COLUMNS] for row in meaning["layers"])]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    click.echo()
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())


def _cell(value: object) -> str:
    text = f"{value:,}" if isinstance(value, int) else str(value) or "-"
    # Control characters in a name are escaped, so they cannot move the cursor or add lines.
    return text if text.isprintable() else repr(text)
