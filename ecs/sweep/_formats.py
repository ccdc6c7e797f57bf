"""Rows as lines of CSV or of JSON."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from ecs._records import Outcome
from ecs.sweep import _conditions
from ecs.sweep._records import Row

_INTEGER = re.compile(r"-?[0-9]{1,4000}")
_PATTERNS = {
    "level": re.compile(".*"),
    "seed": _INTEGER,
    "outcome": re.compile("|".join(outcome.name.lower() for outcome in Outcome)),
    "ticks": _INTEGER,
    "score": _INTEGER,
    "digest": re.compile("[0-9a-f]{32}"),
    "conditions": _conditions.PATTERN,
}

# What no spreadsheet reads as a formula, number, date or truth value: a word or a path that has
# no digits or else ends in an extension.
_PLAIN_NAME = re.compile(r"(?!(true|false)\s*$)([^\W\d]|\.{0,2}/)(\D*|.*\.[a-z]{3,})", re.I)
_LIKE_A_NUMBER = re.compile(r"\d+(e\d+)?")
# From here on, a spreadsheet saves a number as 1.23457E+11.
_ROUNDED = 10**11


class BadLineError(ValueError):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class Format(Protocol):
    header: str

    def line(self, row: Row) -> str:
        """Write a row, with its line end."""

    def rows(self, text: str) -> Iterator[tuple[int, Row]]:
        """Yield each row with its line's number. Raises `BadLineError`."""

    def opening(self, level: str) -> str:
        """Return what each of a level's lines starts with."""

    def is_whole(self, line: str) -> bool:
        """Has this line been written to its end?"""


def _row(number: int, values: Sequence[object]) -> Row:
    cells: list[Any] = []
    for (name, pattern), value in zip(_PATTERNS.items(), values, strict=True):
        if not pattern.fullmatch(str(value)):
            raise BadLineError(number, f"{value!r:.60} is not how a sweep writes {name!r}")
        cells.append(int(str(value)) if pattern is _INTEGER else str(value))
    return Row(*cells)


def _as_text(value: str | int, risky: object) -> str | int:
    return f"'{value}" if risky else value


class Csv:
    header = ",".join(Row._fields) + "\n"

    def line(self, row: Row) -> str:
        seed, ticks, score = (
            _as_text(number, abs(number) >= _ROUNDED) for number in (row.seed, row.ticks, row.score)
        )
        digest = _as_text(row.digest, _LIKE_A_NUMBER.fullmatch(row.digest))
        rest = f"{seed},{row.outcome},{ticks},{score},{digest},{row.conditions}"
        return f"{self.opening(row.level)}{rest}\n"

    def opening(self, level: str) -> str:
        # Where spreadsheets split at semicolons, an unquoted one could start a formula.
        quoting: Any = csv.QUOTE_ALL if ";" in level else csv.QUOTE_MINIMAL
        cell = io.StringIO()
        writer = csv.writer(cell, quoting=quoting, lineterminator=",")
        writer.writerow([_as_text(level, not _PLAIN_NAME.fullmatch(level))])
        return cell.getvalue()

    def is_whole(self, line: str) -> bool:
        return bool(_conditions.PATTERN.search(line))

    def rows(self, text: str) -> Iterator[tuple[int, Row]]:
        reader, width = csv.reader(io.StringIO(text, newline=""), strict=True), len(Row._fields)
        if text:
            _check_header(text.splitlines()[0])
        try:
            next(reader, None)
            for cells in filter(any, reader):
                if len(cells) < width:
                    raise csv.Error(f"the row has {len(cells)} of {width} columns")
                values = [cell.removeprefix("'") for cell in cells[:width]]
                yield reader.line_num, _row(reader.line_num, values)
        except csv.Error as error:
            raise BadLineError(reader.line_num, str(error)) from None


def _check_header(line: str) -> None:
    plain = line.replace('"', "").lower()
    if f"{plain},".startswith(Csv.header.replace("\n", ",")):
        return
    if other := re.match(r"level([;\t|])seed", plain):
        raise BadLineError(1, f"the columns are separated by {other[1]!r}, not by commas")
    raise BadLineError(1, f"the first line is {line!r:.80}, not {Csv.header.strip()!r}")


class JsonLines:
    header = ""

    def line(self, row: Row) -> str:
        return json.dumps(row._asdict()) + "\n"

    def opening(self, level: str) -> str:
        return f'{{"level": {json.dumps(level)}, "seed": '

    def is_whole(self, line: str) -> bool:
        return line.rstrip().endswith("}") and ', "seed": ' in line

    def rows(self, text: str) -> Iterator[tuple[int, Row]]:
        for number, line in enumerate(io.StringIO(text, newline=""), 1):
            if line.strip():
                yield number, _row(number, _values_in(number, line))


def _values_in(number: int, line: str) -> list[object]:
    try:
        data = json.loads(line)
    except (ValueError, RecursionError):
        raise BadLineError(number, f"{line.strip()!r:.60} is not a line of JSON") from None
    for name in Row._fields:
        if not isinstance(data, dict) or name not in data:
            raise BadLineError(number, f"the line has no {name!r}")
    return [data[name] for name in Row._fields]


BY_SUFFIX: dict[str, Format] = {".csv": Csv(), ".jsonl": JsonLines(), ".ndjson": JsonLines()}
