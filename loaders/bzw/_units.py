"""The game's constants in the units of a level."""

import math

from loaders.bzw._variables import Variables

TICK_MS = 10
_TICKS_PER_SECOND = 1000 // TICK_MS
_FULL_TURN = 65536
_LARGEST = 1_000_000_000


def ticks(seconds: float, least: int = 1) -> int:
    return _whole(seconds * _TICKS_PER_SECOND, least)


def game_constants(variables: Variables, scale: float) -> dict[str, int]:
    cpx_per_tick = scale * 100 / _TICKS_PER_SECOND
    turns_per_tick = variables["_tankAngVel"] / math.tau / _TICKS_PER_SECOND
    return {
        "tank_length": _whole(variables["_tankLength"] * scale, 1),
        "tank_width": _whole(variables["_tankWidth"] * scale, 1),
        "tank_speed": _whole(variables["_tankSpeed"] * cpx_per_tick, 0),
        "shot_speed": _whole(variables["_shotSpeed"] * cpx_per_tick, 1),
        "tank_turn": _whole(turns_per_tick * _FULL_TURN, 0),
        "shot_ticks": ticks(variables["_shotRange"] / variables["_shotSpeed"]),
        "reload_ticks": ticks(variables["_reloadTime"]),
    }


def _whole(value: float, least: int) -> int:
    return max(least, min(round(value), _LARGEST))
