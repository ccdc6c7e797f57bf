"""Numbers as the server reads them: the longest decimal prefix, whatever follows it."""

import re
from itertools import takewhile
from numbers import Real
from typing import Any

# The server keeps numbers in 32-bit floats.
LARGEST = 3.4028234663852886e38

# An "e" without digits spoils the number before it.
DECIMAL = r"(?>[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]++|(?![eE]))"
_NUMBER = re.compile(rf"\s*+([-+]?{DECIMAL})")
_INTEGER = re.compile(r"\s*+([-+]?[0-9]{1,9}+)(?![0-9])")
_INTEGERS = re.compile(rf"(?:{_INTEGER.pattern})*+")

# Nearly every line is spelt like this, and needs none of the care that `scan` takes.
_PLAIN = r"([-+]?[0-9]{1,20}+(?:\.[0-9]*+)?+(?:[eE]-[0-9]++)?+)"
PLAIN_NUMBERS = tuple(re.compile(r"\s++".join([_PLAIN] * n) + r"(?!\S)").match for n in range(5))


def scan(text: str, most: int, *, integers: bool = False) -> tuple[list[float], str]:
    """Read up to `most` numbers from the start of `text`, and return them and what is left."""
    pattern, convert = (_INTEGER, int) if integers else (_NUMBER, float)
    numbers: list[float] = []
    offset = 0
    while len(numbers) < most and (match := pattern.match(text, offset)):
        number = convert(match[1])
        if abs(number) > LARGEST:
            break
        numbers.append(number)
        offset = match.end()
    return numbers, text[offset:]


def stand_in(text: str) -> float:
    """Return what a box gets for the number that `scan` could not read at the start of `text`."""
    match = _NUMBER.match(text)
    return max(-LARGEST, min(float(match[1]), LARGEST)) if match else 0.0


def integer_list(text: str) -> tuple[int, ...]:
    match = _INTEGERS.match(text)
    assert match
    return tuple(map(int, _INTEGER.findall(text, 0, match.end())))


def word_list(text: str) -> tuple[str, ...]:
    """Split the part of a line that comes before a comment."""
    return tuple(takewhile(lambda word: word[0] != "#", text.split()))


def is_number(value: Any) -> bool:
    """Tell whether a caller's value is a number that a file can hold."""
    is_real = isinstance(value, Real) and not isinstance(value, bool)
    return is_real and bool(abs(value) <= LARGEST)
