"""Zones and weapons: places that are not solid."""

from loaders._level import Entity
from loaders.bzw._block import Block
from loaders.bzw._canvas import Canvas
from loaders.bzw._frame import Frame, facing_of, position_of
from loaders.bzw._placing import pad_of, printable
from loaders.bzw._report import Report
from loaders.bzw._teams import team_of, teams_of
from loaders.bzw._units import ticks
from loaders.bzw._variables import Variables

_DELAY_SECONDS = 10.0
_SHORTEST_DELAY_SECONDS = 0.1
_TRIGGERS = ("oncap", "onspawn", "ondie")


def zone(block: Block, variables: Variables, canvas: Canvas, report: Report) -> Entity:
    frame = Frame.of(block, variables)
    corner, pad = pad_of(frame, canvas)
    properties = {
        "pad": pad,
        "teams": list(dict.fromkeys(teams_of(block, "team", report))),
        "elevation": canvas.pixels(frame.position[2]),
    }
    return Entity("zone", *corner, None, properties, block.location)


def weapon(block: Block, canvas: Canvas, report: Report) -> Entity:
    x, y, z = position_of(block)
    properties = {
        "facing": canvas.facing(facing_of(block)),
        "elevation": canvas.pixels(z),
        "tilt": block.value("tilt", 0.0),
        "first_delay": ticks(block.value("initdelay", _DELAY_SECONDS), least=0),
        "delays": [ticks(seconds) for seconds in _delays(block, report)],
        "team": team_of(block, "color", report) or 0,
        "type": printable(block.value("type", "")),
        "trigger": _trigger(block, report),
    }
    return Entity("weapon", *canvas.point(x, y), None, properties, block.location)


def _delays(block: Block, report: Report) -> list[float]:
    statement = block.latest.get("delay")
    if statement is None:
        return [_DELAY_SECONDS]
    delays = [seconds for seconds in statement.values if seconds >= _SHORTEST_DELAY_SECONDS]
    if not delays or len(delays) < len(statement.values):
        message = f"a delay is a number of seconds, at least {_SHORTEST_DELAY_SECONDS}"
        report.warn(block.locate(statement), message)
    return delays or [_DELAY_SECONDS]


def _trigger(block: Block, report: Report) -> str | None:
    trigger = block.value("trigger", "").lower()
    if trigger and trigger not in _TRIGGERS:
        message = f"a trigger is one of {', '.join(_TRIGGERS)}, so this weapon keeps its timer"
        report.warn(block.locate(block.latest["trigger"]), message)
    return trigger if trigger in _TRIGGERS else None
