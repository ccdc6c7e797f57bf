"""Server variables, whose values may be expressions over each other."""

import ast
import operator
import re
from collections.abc import Callable

from loaders._errors import Location, quoted
from loaders.bzw._numbers import DECIMAL, LARGEST
from loaders.bzw._report import Report

_DEFAULTS = {
    "_baseSize": "60",
    "_boxBase": "30",
    "_boxHeight": "6 * _muzzleHeight",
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
    "_wallHeight": "3 * _tankHeight",
    "_worldSize": "800",
}
_TOKEN = re.compile(rf"({DECIMAL})|([A-Za-z_]\w*)|([-+*/^()])|\S")
_MAX_TOKENS = 64
_MAX_DEPTH = 16
_MAX_EXPONENT = 64


class Variables:
    """Evaluates only what is asked for, since most variables are not numbers."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._settings: dict[str, tuple[str, Location]] = {}
        self._values: dict[str, float] = {}
        self._pending: list[str] = []

    def set(self, name: str, expression: str, location: Location) -> None:
        self._settings[name] = (expression, location)

    def __getitem__(self, name: str) -> float:
        if name not in self._values:
            if name in self._pending or len(self._pending) > _MAX_DEPTH:
                raise ValueError(name)
            self._pending.append(name)
            try:
                self._values[name] = self._look_up(name)
            finally:
                self._pending.pop()
        return self._values[name]

    def _look_up(self, name: str) -> float:
        if name in self._settings:
            expression, location = self._settings.pop(name)
            try:
                value = self._evaluate(expression)
                # The lifetime of a shot divides by it.
                if name != "_shotSpeed" or value >= 1e-6:
                    return value
            except (ArithmeticError, KeyError, SyntaxError, ValueError):
                pass
            message = f"{quoted(expression)} is no usable value for {quoted(name)}, and is ignored"
            self._report.warn(location, message)
        return self._evaluate(_DEFAULTS[name], largest=float("inf"))

    def _evaluate(self, expression: str, largest: float = LARGEST) -> float:
        tokens = _TOKEN.findall(expression)
        if len(tokens) > _MAX_TOKENS:
            raise ValueError(expression)
        # Python's parser sees nothing but numbers and operators.
        source = " ".join(self._translate(*token) for token in tokens)
        value = _compute(ast.parse(source, mode="eval").body)
        if not abs(value) <= largest:
            raise OverflowError(expression)
        return value

    def _translate(self, number: str, name: str, sign: str) -> str:
        if sign:
            return sign.replace("^", "**")
        return f"({self[name] if name else float(number)!r})"


def _power(base: float, exponent: float) -> float:
    # Other powers would need a maths library, and so hang on the platform.
    if not (exponent.is_integer() and abs(exponent) <= _MAX_EXPONENT):
        raise ValueError(exponent)
    product = 1.0
    for _ in range(abs(int(exponent))):
        product *= base
    return product if exponent >= 0 else 1 / product


_OPERATORS: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: _power,
}


def _compute(node: ast.expr) -> float:
    match node:
        case ast.Constant(value=float(value)):
            return value
        case ast.UnaryOp(op=sign, operand=operand):
            return -_compute(operand) if isinstance(sign, ast.USub) else _compute(operand)
        case ast.BinOp(left=left, op=sign, right=right):
            return _OPERATORS[type(sign)](_compute(left), _compute(right))
    raise ValueError(node)
