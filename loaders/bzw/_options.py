"""The server's command line in an `options` block, and the variables that it sets."""

import math
import operator
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from loaders._errors import LevelError, Location, quoted
from loaders.bzw._keys import OPTION_VALUE_COUNTS
from loaders.bzw._syntax import LARGEST, Block, Report

TICK_MS = 10

_DEFAULTS = {
    "_baseSize": "60",
    "_boxBase": "30",
    "_boxHeight": "6 * _muzzleHeight",
    "_flagHeight": "10",
    "_flagRadius": "2.5",
    "_gravity": "-9.8",
    "_jumpVelocity": "19",
    "_maxBumpHeight": "0.33",
    "_muzzleFront": "4.42",
    "_muzzleHeight": "1.57",
    "_pyrBase": "4 * _tankHeight",
    "_pyrHeight": "5 * _tankHeight",
    "_reloadTime": "_shotRange / _shotSpeed",
    "_shotRadius": "0.5",
    "_shotRange": "350",
    "_shotSpeed": "100",
    "_tankAngVel": "0.785398",
    "_tankHeight": "2.05",
    "_tankLength": "6",
    "_tankRadius": "4.32",
    "_tankSpeed": "25",
    "_tankWidth": "2.8",
    "_teleportBreadth": "4.48",
    "_teleportHeight": "10.08",
    "_teleportWidth": "1.12",
    "_wallHeight": "3 * _tankHeight",
    "_worldSize": "800",
}
# The server evaluates these as soon as they are set, and keeps the old value unless it is positive.
_ALWAYS_POSITIVE = ("_tankHeight", "_tankLength", "_tankSpeed", "_tankWidth", "_worldSize")
_MAX_DEPTH = 16
_SLOWEST_SHOT = 1e-6


class Variables:
    """The server's variables, whose values may be expressions over each other.

    Each is evaluated when it is first asked for, since most are not numbers. As on the server, it
    then keeps that value even if a variable that it depends on changes.
    """

    def __init__(self, report: Report) -> None:
        self._report = report
        self._settings: dict[str, tuple[str, Location]] = {}
        self._values: dict[str, float] = {}
        self._pending: list[str] = []

    def set(self, name: str, expression: str, location: Location) -> None:
        self._values.pop(name, None)
        if name in _ALWAYS_POSITIVE:
            self._pending.append(name)
            value = self._evaluate_setting(expression, location)
            self._pending.pop()
            if not 0 < value <= LARGEST:
                self._warn_of_unusable(name, expression, location)
                return
            expression = np.format_float_positional(value)
        self._settings[name] = (expression, location)

    def apply_world(self, block: Block) -> None:
        """Set the variables that the keys of a `world` block stand for."""
        for statement in block.all("size", "flagHeight"):
            (value,), location = statement.values, block.locate(statement)
            if statement.key == "size":
                self.set("_worldSize", np.format_float_positional(2 * value), location)
            else:
                self.set("_flagHeight", np.format_float_positional(value), location)

    def forget_values(self) -> None:
        """Evaluate afresh from here on, as a client does with the expressions that it is sent."""
        self._values.clear()

    def __getitem__(self, name: str) -> float:
        """Return a value, or NaN for a variable that is unknown or depends on itself."""
        if name in self._values:
            return self._values[name]
        if name in self._pending or len(self._pending) > _MAX_DEPTH:
            return math.nan
        self._pending.append(name)
        value = self._look_up(name)
        self._pending.pop()
        # A NaN lasts only until the setting that closes the circle has been thrown out.
        if not math.isnan(value):
            self._values[name] = value
        return value

    def _look_up(self, name: str) -> float:
        if name in self._settings:
            expression, location = self._settings[name]
            value = self._evaluate_setting(expression, location)
            # The default lifetime of a shot divides by its speed.
            lowest = _SLOWEST_SHOT if name == "_shotSpeed" else -LARGEST
            if lowest <= value <= LARGEST:
                return value
            self._warn_of_unusable(name, expression, location)
            del self._settings[name]
        if name not in _DEFAULTS:
            return math.nan
        return _evaluate(_TOKEN.findall(_DEFAULTS[name]), self, _server_applies_first)

    def _evaluate_setting(self, expression: str, location: Location) -> float:
        tokens = _TOKEN.findall(expression)
        if len(tokens) > _MAX_TOKENS:
            return math.nan
        value = _evaluate(tokens, self, _server_applies_first)
        if math.isfinite(value) and not _is_ordinary(expression, value, self):
            message = f"the server evaluates {quoted(expression)} to {value:g}, so that is used"
            remedy = "write plain decimal numbers, with parentheses around each operation"
            self._report.warn(location, f"{message}; {remedy}")
        return value

    def _warn_of_unusable(self, name: str, expression: str, location: Location) -> None:
        message = f"{quoted(expression)} is no usable value for {quoted(name)}, and is ignored"
        self._report.warn(location, message)


# The server's numbers have no exponent here, and its names no digits. It skips other characters.
_OPERAND = r"[0-9.]++|[A-Za-z_]++"
_TOKEN = re.compile(rf"{_OPERAND}|[-+*/^()]")
_TERM = rf"[\s(]*+(?:{_OPERAND})[\s)]*+"
_WELL_FORMED = re.compile(rf"[\s(]*+[-+]?{_TERM}(?:[-+*/^]{_TERM})*+")
_DECIMAL = re.compile(r"[0-9]+\.?[0-9]*|\.[0-9]+")
_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "^": 3}
_MAX_TOKENS = 64
_MAX_EXPONENT = 64


def _server_applies_first(earlier: str, later: str) -> bool:
    """The server has precedence backwards: to it, 1+2*3 is 9 and 10-2-3 is 11."""
    return _PRECEDENCE[earlier] < _PRECEDENCE[later]


def _arithmetic_applies_first(earlier: str, later: str) -> bool:
    return later != "^" and _PRECEDENCE[earlier] >= _PRECEDENCE[later]


def _is_ordinary(expression: str, value: float, variables: Variables) -> bool:
    """Tell whether ordinary arithmetic also gives `value`, as the map's author will expect."""
    usual = _evaluate(_TOKEN.findall(expression), variables, _arithmetic_applies_first)
    return bool(_WELL_FORMED.fullmatch(expression)) and math.isclose(value, usual)


def _postfix(tokens: list[str], applies_first: Callable[[str, str], bool]) -> Iterator[str]:
    """Reorder an expression by the shunting-yard algorithm. Unmatched parentheses are dropped."""
    waiting: list[str] = []
    for token in tokens:
        if token == ")":
            while waiting and (earlier := waiting.pop()) != "(":
                yield earlier
        elif token == "(":
            waiting.append(token)
        elif token in _PRECEDENCE:
            while waiting and waiting[-1] != "(" and applies_first(waiting[-1], token):
                yield waiting.pop()
            waiting.append(token)
        else:
            yield token
    yield from (token for token in reversed(waiting) if token != "(")


def _evaluate(
    tokens: list[str], variables: Variables, applies_first: Callable[[str, str], bool]
) -> float:
    """Return the value of an expression, or NaN if it has none."""
    stack: list[float] = []
    left = 0.0
    for token in _postfix(tokens, applies_first):
        if token[0] in "0123456789.":
            number = _DECIMAL.match(token)
            stack.append(float(number[0]) if number else 0.0)
        elif token not in _OPERATIONS:
            stack.append(variables[token])
        elif not stack:
            return math.nan
        elif len(stack) == 1 and token == "-":
            stack[0] = -stack[0]
        else:
            # An operator that lacks a left operand gets that of the operator before it.
            right = stack.pop()
            left = stack.pop() if stack else left
            stack.append(_OPERATIONS[token](left, right))
    return stack[-1] if stack else math.nan


def _power(base: float, exponent: float) -> float:
    # Other powers need the platform's maths library, whose last bit differs between platforms.
    if math.isnan(base) or not (exponent.is_integer() and abs(exponent) <= _MAX_EXPONENT):
        return math.nan
    product = math.prod([base] * abs(int(exponent)), start=1.0)
    return product if exponent >= 0 else _divide(1.0, product)


def _divide(dividend: float, divisor: float) -> float:
    return dividend / divisor if divisor else math.nan


_OPERATIONS: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "^": _power,
}

_WORD = re.compile(r'"([^"]*)"?|(\S+)')
_OPTION = re.compile(r"[-+][A-Za-z]")
_LEADING_INTEGER = re.compile(r"\s*+([-+]?)0*+([0-9]{0,20})")
_OPTIONS_WITH_EFFECT = ("-set", "-setforced", "-worldsize", "-ms", "+r")
# These options take the next word only if it has this form.
_OPTIONAL_VALUES = {
    "+s": "[0-9].*",
    "-s": "[0-9].*",
    "-rabbit": "score|killer|random",
    "-ts": "(?i)micros",
}
_MAX_SHOTS = 20


@dataclass(slots=True)
class Options:
    variables: Variables
    ricochet: bool = False
    max_shots: int = 1


def read_options(block: Block | None, report: Report) -> Options:
    options = Options(Variables(report))
    for option, values, location in _split_options(block, report) if block else ():
        match option:
            case "-set" | "-setforced":
                options.variables.set(values[0], values[1], location)
            case "-worldsize":
                half_size = _atoi(values[0])
                _warn_if_changed(option, values[0], half_size, location, report)
                options.variables.set("_worldSize", str(_as_int32(2 * half_size)), location)
            case "-ms":
                # Only an exact 0 means that tanks cannot shoot.
                shots = _atoi(values[0])
                options.max_shots = 1 if shots < 0 else min(shots, _MAX_SHOTS)
                _warn_if_changed(option, values[0], options.max_shots, location, report)
            case "+r":
                options.ricochet = True
    return options


def _split_options(block: Block, report: Report) -> Iterator[tuple[str, list[str], Location]]:
    """Yield each option with its values, which are the next words whatever they look like."""
    words = deque(_words(block))
    while words:
        option, location = words.popleft()
        count = OPTION_VALUE_COUNTS.get(option)
        if count is None:
            report.warn(location, f"unknown option {quoted(option)} is skipped")
            # The words up to the next option are probably its values, and need no warning each.
            while words and not _OPTION.match(words[0][0]):
                words.popleft()
        elif count > len(words):
            if option in _OPTIONS_WITH_EFFECT:
                raise LevelError(location, f"the option {option} lacks a value", "add it")
            report.warn(location, f"the option {option} lacks a value")
            return
        elif option in _OPTIONAL_VALUES:
            if words and re.fullmatch(_OPTIONAL_VALUES[option], words[0][0]):
                words.popleft()
        else:
            values = [words.popleft()[0] for _ in range(count)]
            for value in filter(_OPTIONS_WITH_EFFECT.__contains__, values):
                report.warn(location, f"{value} has no effect here: it is a value of {option}")
            yield option, values, location


def _words(block: Block) -> Iterator[tuple[str, Location]]:
    for number, line in enumerate(block.lines[1:-1], block.location.line + 1):
        for match in _WORD.finditer(line.rstrip()):
            in_quotes, bare = match.groups(default="")
            if bare.startswith("#"):
                break
            yield in_quotes or bare, Location(block.location.file, number, match.start() + 1)


def _atoi(word: str) -> int:
    """Read a word as C's `atoi` does on Linux: its leading digits, or 0 if it has none."""
    match = _LEADING_INTEGER.match(word)
    assert match
    return _as_int32(max(-(2**63), min(int(f"{match[1]}0{match[2]}"), 2**63 - 1)))


def _as_int32(number: int) -> int:
    return (number + 2**31) % 2**32 - 2**31


def _warn_if_changed(option: str, word: str, used: int, location: Location, report: Report) -> None:
    if not re.fullmatch(rf"\+?0*{used}(\.0*)?", word):
        report.warn(location, f"the server reads {option} {quoted(word)} as {used}")


_TICKS_PER_SECOND = 1000 // TICK_MS
_FULL_TURN = 65536
_LARGEST_CONSTANT = 1_000_000_000


def ticks(seconds: float, least: int = 1) -> int:
    return _whole(seconds * _TICKS_PER_SECOND, least)


def game_constants(variables: Variables, scale: float) -> dict[str, int]:
    """Return the variables that the game needs, in pixels and ticks."""
    variables.forget_values()
    cpx_per_tick = scale * 100 / _TICKS_PER_SECOND
    turns_per_tick = variables["_tankAngVel"] / math.tau / _TICKS_PER_SECOND
    return {
        "tank_length": _whole(variables["_tankLength"] * scale, 1),
        "tank_width": _whole(variables["_tankWidth"] * scale, 1),
        "tank_speed": _whole(variables["_tankSpeed"] * cpx_per_tick, 0),
        "shot_speed": _whole(variables["_shotSpeed"] * cpx_per_tick, 1),
        "tank_turn": _whole(turns_per_tick * _FULL_TURN, 0),
        # A shot's slot is reloaded when the shot expires, so one variable gives both times.
        "shot_ticks": ticks(variables["_reloadTime"]),
        "reload_ticks": ticks(variables["_reloadTime"]),
    }


def _whole(value: float, least: int) -> int:
    return max(least, min(round(value), _LARGEST_CONSTANT))
