"""The results file: read to resume, and then only added to."""

import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

from ecs.sweep._conditions import difference
from ecs.sweep._formats import BY_SUFFIX, BadLineError, Format
from ecs.sweep._records import Row, SweepError

_REMEDY = "put that right, or choose another file; this one is unchanged"


def format_of(path: Path) -> Format:
    if path.suffix.lower() not in BY_SUFFIX:
        raise SweepError(f"{path}: end the name of the results file in .csv or .jsonl")
    return BY_SUFFIX[path.suffix.lower()]


@contextlib.contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except BadLineError as error:
        raise SweepError(f"{path}:{error.line}: cannot resume: {error}; {_REMEDY}") from None
    except BlockingIOError:
        raise SweepError(f"{path}: another sweep is writing to this file") from None
    except OSError as error:
        raise SweepError(f"{path}: cannot write the file: {error.strerror or error}") from error


def _opened(path: Path) -> BinaryIO:
    # Reading a pipe could wait for ever.
    if path.exists() and not path.is_file():
        raise OSError("Not a regular file")
    return path.open("a+b")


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
        raise BadLineError(line, "the file is not saved as UTF-8") from None


class Results:
    """An open results file. `rows` has what it held at first, by level and seed."""

    def __init__(self, path: Path) -> None:
        self.rows: dict[str, dict[int, Row]] = {}
        self._path = path
        self._format = format_of(path)
        self._line_end = "\n"
        with _reporting(path):
            self._file = _opened(path)

    def resume(self, conditions: Mapping[str, str], say: Callable[[str], None]) -> None:
        """Read the rows, given each level's conditions. Only a file that passes is touched."""
        with _reporting(self._path):
            _lock(self._file)
            self._file.seek(0)
            data = self._file.read()
            cut = self._cut_line(data, conditions)
            text = _decoded(data.removesuffix(cut))
            for number, row in self._format.rows(text):
                self._keep(number, row, conditions)
            if cut:
                self._file.truncate(len(data) - len(cut))
                say(f"{self._path}: dropped the last line, which was cut short")
        if "\r\n" in text:
            self._line_end = "\r\n"
        if not text.endswith(("\n", "\r")):
            self._write("\n" if text else self._format.header)

    def add(self, rows: Iterable[Row]) -> None:
        self._write("".join(map(self._format.line, rows)))

    def close(self) -> None:
        with _reporting(self._path):
            self._file.close()

    def _write(self, text: str) -> None:
        with _reporting(self._path):
            self._file.write(text.replace("\n", self._line_end).encode())
            self._file.flush()

    def _cut_line(self, data: bytes, levels: Iterable[str]) -> bytes:
        """Return the last line if this sweep could have been stopped while writing it."""
        last = data[max(data.rfind(b"\n"), data.rfind(b"\r")) + 1 :]
        if last == data and self._format.header:
            return last if self._format.header[:-2].encode().startswith(last) else b""
        openings = (self._format.opening(level).encode() for level in levels)
        ours = any(last.startswith(each) or each.startswith(last) for each in openings)
        # The cut may have split a character.
        return last if ours and not self._format.is_whole(last.decode(errors="replace")) else b""

    def _keep(self, number: int, row: Row, conditions: Mapping[str, str]) -> None:
        ours = conditions.get(row.level) or next(iter(conditions.values()))
        if cause := difference(row.conditions, ours, same_level=row.level in conditions):
            raise BadLineError(number, f"this row of {row.level!r} was made with {cause}")
        # A million rows need not hold a million copies of the same words.
        row = row._replace(level=sys.intern(row.level), conditions=sys.intern(row.conditions))
        if self.rows.setdefault(row.level, {}).setdefault(row.seed, row) != row:
            raise BadLineError(number, f"seed {row.seed} of {row.level!r} has two different rows")
