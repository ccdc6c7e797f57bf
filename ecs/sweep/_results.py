"""What a sweep gives: rows and failures, their totals, and the file that holds the rows."""

import codecs
import contextlib
import csv
import io
import json
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple, Protocol, Self

from ecs import Outcome
from ecs.sweep._conditions import CONDITIONS, Conditions, difference, doubt
from ecs.sweep._endings import CAUSE, TIMEOUT
from ecs.sweep._policies import POLICIES


class _FirstColumns(NamedTuple):
    level: str
    seed: int
    outcome: str
    ticks: int
    score: int
    digest: str
    conditions: str


class Row(_FirstColumns):
    """One run, as `centitick run` reports it. `conditions` tells what it was made with.

    It is a tuple of `level`, `seed`, `outcome`, `ticks`, `score`, `digest` and `conditions`. The
    other columns are only attributes, and are None in a row from a file that lacks them.
    """

    x: int | None = None
    """With `y`, the player's middle at the end. None if there is no player."""
    y: int | None = None
    """See `x`."""
    cause: str | None = None
    """Why the run ended: "timeout", or the game's own word if it has one."""
    policy: str | None = None
    """Who played: "autopilot", "noisy" or "random"."""

    def _replace(self, /, **changes: Any) -> Self:
        changed = super()._replace(**changes)
        vars(changed).update(vars(self))
        return changed


# The policy is last because no policy's name starts another's, so a line that is cut short shows.
_ENDING = ("x", "y", "cause", "policy")


def with_ending(row: Row, values: Iterable[int | str | None]) -> Row:
    vars(row).update(zip(_ENDING, values, strict=True))
    return row


def _ending_of(row: Row) -> dict[str, Any]:
    return {name: getattr(row, name) for name in _ENDING}


class Failure(NamedTuple):
    """A run that raised or, if `seed` is None, a level that cannot be run."""

    level: str
    seed: int | None
    error: Exception


class SweepError(Exception):
    """The results file or the cluster cannot be used, or something was raised on a worker."""


Result = Row | Failure


class Summary:
    """The totals of one level's runs."""

    def __init__(self) -> None:
        self._outcomes: Counter[str] = Counter()
        self._causes: Counter[str] = Counter()
        self._scores: Counter[int] = Counter()
        self._ticks = 0
        self._failed = 0

    def add(self, result: Result) -> None:
        if isinstance(result, Row):
            self._outcomes[result.outcome] += 1
            self._causes.update([result.cause] if result.cause else [])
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
        # The outcomes already count the runs that timed out.
        if self._causes.keys() - {TIMEOUT}:
            facts["causes"] = dict(self._causes.most_common())
        if rows:
            facts["mean_ticks"] = self._ticks / rows
            facts["mean_score"] = sum(score * count for score, count in self._scores.items()) / rows
            facts["min_score"], facts["max_score"] = min(self._scores), max(self._scores)
        return facts


# Rows as lines of CSV or of JSON

_INTEGER = re.compile(r"-?[0-9]{1,4000}")
_PATTERNS = {
    "level": re.compile(".*"),
    "seed": _INTEGER,
    "outcome": re.compile("|".join(outcome.name.lower() for outcome in Outcome)),
    "ticks": _INTEGER,
    "score": _INTEGER,
    "digest": re.compile("[0-9a-f]{32}"),
    "conditions": CONDITIONS,
    "x": _INTEGER,
    "y": _INTEGER,
    "cause": CAUSE,
    "policy": re.compile("|".join(POLICIES)),
}
_LAST_COLUMNS = re.compile(rf'{CONDITIONS.pattern}"?(,[^,]*){{3}},"?({"|".join(POLICIES)})')

# What no spreadsheet reads as a formula, number, date or truth value: a word or a path that has
# no digits or else ends in an extension.
_PLAIN_NAME = re.compile(r"(?!(true|false)\s*$)([^\W\d]|\.{0,2}/)(\D*|.*\.[a-z]{3,})", re.I)
_LIKE_A_NUMBER = re.compile(r"\d+(e\d+)?")
# From here on, a spreadsheet saves a number as 1.23457E+11.
_ROUNDED = 10**11


class _BadLineError(ValueError):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class Format(Protocol):
    header: str
    has_endings: bool

    def as_in(self, data: bytes) -> "Format":
        """Return the format that goes on with a file's contents."""

    def line(self, row: Row) -> str:
        """Write a row, with its line end."""

    def rows(self, text: str) -> Iterator[tuple[int, Row]]:
        """Yield each row with its line's number. Raises `_BadLineError`."""

    def opening(self, level: str) -> str:
        """Return what each of a level's lines starts with."""

    def is_whole(self, line: str) -> bool:
        """Has this line been written to its end?"""


def _row(number: int, values: Sequence[object]) -> Row:
    cells: list[Any] = []
    for (name, pattern), value in zip(_PATTERNS.items(), values, strict=True):
        if name in _ENDING and value in (None, ""):
            cells.append(None)
        elif pattern.fullmatch(str(value)):
            cells.append(int(str(value)) if pattern is _INTEGER else str(value))
        else:
            raise _BadLineError(number, f"{value!r:.60} is not how a sweep writes {name!r}")
    return with_ending(Row(*cells[: len(Row._fields)]), cells[len(Row._fields) :])


def _as_text(value: str | int, risky: object) -> str | int:
    return f"'{value}" if risky else value


class Csv:
    header = ",".join(_PATTERNS) + "\n"

    def __init__(self, has_endings: bool = True) -> None:
        self.has_endings = has_endings

    def as_in(self, data: bytes) -> "Csv":
        """A table of an earlier release keeps its columns: those after them may be its owner's."""
        first, *others = re.split(b"[\r\n]", data.removeprefix(codecs.BOM_UTF8), maxsplit=1)
        return Csv(not others or _starts_with(first.decode(errors="replace"), _PATTERNS))

    def line(self, row: Row) -> str:
        seed, ticks, score = (
            _as_text(number, abs(number) >= _ROUNDED) for number in (row.seed, row.ticks, row.score)
        )
        digest = _as_text(row.digest, _LIKE_A_NUMBER.fullmatch(row.digest))
        rest = f"{seed},{row.outcome},{ticks},{score},{digest},{row.conditions}"
        for value in _ending_of(row).values() if self.has_endings else ():
            rest += "," if value is None else f",{value}"
        return f"{self.opening(row.level)}{rest}\n"

    def opening(self, level: str) -> str:
        # Where spreadsheets split at semicolons, an unquoted one could start a formula.
        quoting: Any = csv.QUOTE_ALL if ";" in level else csv.QUOTE_MINIMAL
        cell = io.StringIO()
        writer = csv.writer(cell, quoting=quoting)
        writer.writerow([_as_text(level, not _PLAIN_NAME.fullmatch(level))])
        return cell.getvalue().removesuffix(writer.dialect.lineterminator) + ","

    def is_whole(self, line: str) -> bool:
        return bool((_LAST_COLUMNS if self.has_endings else CONDITIONS).search(line))

    def rows(self, text: str) -> Iterator[tuple[int, Row]]:
        reader, width = csv.reader(io.StringIO(text, newline=""), strict=True), len(Row._fields)
        if text:
            _check_header(text.splitlines()[0])
        try:
            next(reader, None)
            for cells in filter(any, reader):
                if len(cells) < width:
                    raise csv.Error(f"the row has {len(cells)} of {width} columns")
                own = cells[: len(_PATTERNS) if self.has_endings else width]
                values = [cell.removeprefix("'") for cell in own] + [""] * (
                    len(_PATTERNS) - len(own)
                )
                yield reader.line_num, _row(reader.line_num, values)
        except csv.Error as error:
            raise _BadLineError(reader.line_num, str(error)) from None


def _starts_with(header: str, names: Iterable[str]) -> bool:
    return f"{header},".replace('"', "").lower().startswith(",".join(names) + ",")


def _check_header(line: str) -> None:
    if _starts_with(line, Row._fields):
        return
    if other := re.match(r'"?level"?([;\t|])"?seed', line.lower()):
        raise _BadLineError(1, f"the columns are separated by {other[1]!r}, not by commas")
    raise _BadLineError(1, f"the first line is {line!r:.80}, not {Csv.header.strip()!r}")


class JsonLines:
    header = ""
    has_endings = True

    def as_in(self, data: bytes) -> "JsonLines":
        return self

    def line(self, row: Row) -> str:
        return json.dumps(row._asdict() | _ending_of(row)) + "\n"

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
        raise _BadLineError(number, f"{line.strip()!r:.60} is not a line of JSON") from None
    for name in Row._fields:
        if not isinstance(data, dict) or name not in data:
            raise _BadLineError(number, f"the line has no {name!r}")
    return [data.get(name) for name in _PATTERNS]


_BY_SUFFIX: dict[str, Format] = {".csv": Csv(), ".jsonl": JsonLines(), ".ndjson": JsonLines()}


# The file


def format_of(path: Path) -> Format:
    if path.suffix.lower() not in _BY_SUFFIX:
        raise SweepError(f"{path}: end the name of the results file in .csv or .jsonl")
    return _BY_SUFFIX[path.suffix.lower()]


def read(path: str | os.PathLike[str]) -> list[Row]:
    """Return the rows of a results file of any release, in its order. Raises `SweepError`.

    A last line that was cut short is left out.
    """
    path = Path(path)
    form = format_of(path)
    try:
        with _opened(path, "rb") as file:
            data = file.read()
        form = form.as_in(data)
        text = _decoded(data.removesuffix(_cut_line(data, form)))
        return [row for _, row in form.rows(text)]
    except _BadLineError as error:
        raise SweepError(f"{path}:{error.line}: {error}") from None
    except OSError as error:
        raise SweepError(f"{path}: cannot read the file: {error.strerror or error}") from error


def _cut_line(data: bytes, form: Format) -> bytes:
    """Return the last line if it stops short of its end."""
    last = data[max(data.rfind(b"\n"), data.rfind(b"\r")) + 1 :]
    if last == data and form.header:
        return last if form.header[:-2].encode().startswith(last) else b""
    # The cut may have split a character.
    return b"" if form.is_whole(last.decode(errors="replace")) else last


@contextlib.contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except _BadLineError as error:
        remedy = "put that right, or choose another file; this one is unchanged"
        raise SweepError(f"{path}:{error.line}: cannot resume: {error}; {remedy}") from None
    except BlockingIOError:
        raise SweepError(f"{path}: another sweep is writing to this file") from None
    except OSError as error:
        raise SweepError(f"{path}: cannot write the file: {error.strerror or error}") from error


def _opened(path: Path, mode: Literal["rb", "a+b"]) -> BinaryIO:
    # Reading a pipe could wait for ever.
    if path.exists() and not path.is_file():
        raise OSError("Not a regular file")
    return path.open(mode)


def _lock(file: BinaryIO) -> None:
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            # Some network file systems have no locks, and a sweep is still of use there.
            if isinstance(error, BlockingIOError):
                raise


def _decoded(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise _BadLineError(line, "the file is not saved as UTF-8") from None


class ResultsFile:
    """An open file, which is read to resume and then only added to.

    `rows` has what it held at first, by level and seed. `doubted` has the line numbers of those
    whose conditions prove nothing, and `doubt` says why. They must be run again and confirmed.
    """

    def __init__(self, path: Path, policy: str) -> None:
        self._policy = policy
        self.rows: dict[str, dict[int, Row]] = {}
        self.doubted: dict[str, dict[int, int]] = {}
        self.doubt: str | None = None
        self._path = path
        self._cut = b""
        self._missing_start = ""
        self._format = format_of(path)
        self._line_end = "\n"
        with _reporting(path):
            self._file = _opened(path, "a+b")

    def load(self, conditions: Mapping[str, Conditions]) -> None:
        """Read the rows, given each level's conditions. The file is not changed."""
        with _reporting(self._path):
            _lock(self._file)
            self._file.seek(0)
            data = self._file.read()
            self._format = self._format.as_in(data)
            self._cut = self._own_cut_line(data, conditions)
            text = _decoded(data.removesuffix(self._cut))
            for number, row in self._format.rows(text):
                self._keep(number, row, conditions)
        if "\r\n" in text:
            self._line_end = "\r\n"
        if not text.endswith(("\n", "\r")):
            self._missing_start = "\n" if text else self._format.header

    def confirmed(self, result: Result) -> Row:
        """Return the doubted row that has been run again, or raise if the result is another."""
        if result.seed is None:
            assert isinstance(result, Failure)
            raise SweepError(f"{self._path}: cannot check the rows: {result.error}")
        row = self.rows[result.level][result.seed]
        if isinstance(result, Row) and result._replace(conditions=row.conditions) == row:
            return row
        now = f"fails with {result.error!r}" if isinstance(result, Failure) else "ends otherwise"
        cause = f"seed {row.seed} of {row.level!r} now {now}, so the game or the rules have changed"
        with _reporting(self._path):
            raise _BadLineError(self.doubted[row.level][row.seed], cause)

    def prepare_to_add(self, say: Callable[[str], None]) -> None:
        """Make the file end with a whole line. This is the first change to it."""
        if self._cut:
            with _reporting(self._path):
                self._file.truncate(self._file.seek(-len(self._cut), os.SEEK_END))
            say(f"{self._path}: dropped the last line, which was cut short")
        if not self._format.has_endings:
            say(f"{self._path}: it keeps its columns; only a new file gets {', '.join(_ENDING)}")
        self._write(self._missing_start)

    def add(self, rows: Iterable[Row]) -> None:
        self._write("".join(map(self._format.line, rows)))

    def close(self) -> None:
        with _reporting(self._path):
            self._file.close()

    def _write(self, text: str) -> None:
        with _reporting(self._path):
            self._file.write(text.replace("\n", self._line_end).encode())
            self._file.flush()

    def _own_cut_line(self, data: bytes, levels: Iterable[str]) -> bytes:
        """Return the last line if this sweep could have been stopped while writing it."""
        cut = _cut_line(data, self._format)
        openings = [self._format.opening(level).encode() for level in levels]
        is_header = cut == data and bool(self._format.header)
        is_row = any(cut.startswith(each) or each.startswith(cut) for each in openings)
        return cut if is_header or is_row else b""

    def _keep(self, number: int, row: Row, conditions: Mapping[str, Conditions]) -> None:
        ours = conditions.get(row.level) or next(iter(conditions.values()))
        is_ours = row.level in conditions
        if is_ours and row.policy not in (None, self._policy):
            other_policy = f"the {row.policy} policy, not {self._policy}"
            raise _BadLineError(number, f"this row of {row.level!r} was made with {other_policy}")
        # A shipped game's code may have changed between releases without changing its runs.
        is_older = row.policy is None and row.conditions != ours.text
        if reason := is_ours and doubt(row.conditions, ours, is_older):
            self.doubt = reason
            self.doubted.setdefault(row.level, {})[row.seed] = number
        if other := difference(row.conditions, ours.text, only_ticks=bool(reason) or not is_ours):
            raise _BadLineError(number, f"this row of {row.level!r} was made with {other}")
        # A million rows need not hold a million copies of the same words.
        row = row._replace(level=sys.intern(row.level), conditions=sys.intern(row.conditions))
        if self.rows.setdefault(row.level, {}).setdefault(row.seed, row) != row:
            raise _BadLineError(number, f"seed {row.seed} of {row.level!r} has two different rows")
