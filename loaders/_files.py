"""Text files: their lines and columns, bounded reads and atomic writes."""

import errno
import io
import os
import re
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from loaders._errors import LevelError, Location, check_limit

AnyPath: TypeAlias = str | os.PathLike[str]

_LINE_END = re.compile(r"\r\n|\r|\n")


def split_lines(text: str) -> list[str]:
    """Split as an editor does, keeping the ends. `str.splitlines` also splits at form feeds."""
    return io.StringIO(text, newline="").readlines()


def line_end_of(text: str) -> str:
    """Return the line end that new lines in this text should have."""
    first = _LINE_END.search(text)
    return first.group() if first else "\n"


class Locator:
    """Turns offsets into locations. A run of rising offsets costs one pass over the text."""

    _offset: int
    _line: int
    _line_start: int

    def __init__(self, text: str, file: str) -> None:
        # Every line end becomes a line feed. CRLF keeps its length, so offsets stay valid.
        self._text = text.replace("\r\n", " \n").replace("\r", "\n")
        self._file = file
        self._rewind()

    def __call__(self, offset: int) -> Location:
        if offset < self._offset:
            self._rewind()
        if line_ends := self._text.count("\n", self._offset, offset):
            self._line += line_ends
            self._line_start = self._text.rindex("\n", self._offset, offset) + 1
        self._offset = offset
        return Location(self._file, self._line, offset - self._line_start + 1)

    def _rewind(self) -> None:
        self._offset = 0
        self._line = 1
        self._line_start = 0


def check_characters(text: str, file: str, characters: str, limit: int, things: str) -> None:
    """Refuse a text that has more than `limit` of some characters, at the first one too many."""
    count = sum(map(text.count, characters))
    if count > limit:
        escaped = re.escape(characters)
        allowed = re.match(f"(?:[^{escaped}]*+.){{{limit + 1}}}+", text)
        assert allowed
        check_limit(count, limit, things, Locator(text, file)(allowed.end() - 1))


_TEMPORARY_NAME = re.compile(r"\.centitick-.*\.tmp")
_NAMES_PER_SAVE = 1_000
_saves_until_listing: dict[Path, int] = {}


@contextmanager
def reporting(action: str, path: Path) -> Iterator[None]:
    """Turn the operating system's refusal to "read" or "write" a path into a LevelError."""
    try:
        yield
    except LevelError:
        raise
    except (OSError, ValueError) as error:  # ValueError: a name that no file can have.
        cause = getattr(error, "strerror", None) or error
        raise LevelError(Location(str(path)), f"cannot {action} the file: {cause}") from error


def read_bytes(path: Path, most: int) -> bytes:
    """Read a regular file, stopping after `most` bytes."""
    with reporting("read", path):
        _require_regular(path)
        with path.open("rb") as file:
            return file.read(most)


def decode(data: bytes, path: Path, errors: str = "strict") -> str:
    """Decode UTF-8, with or without a byte-order mark."""
    try:
        return data.decode("utf-8-sig", errors)
    except UnicodeDecodeError as error:
        readable = error.object[: error.start].decode()
        raise LevelError(
            Locator(readable, str(path))(len(readable)),
            f"byte 0x{error.object[error.start]:02X} is not UTF-8",
            "save the file with the UTF-8 encoding",
        ) from None


def write_text(path: Path, text: str, encoding: str, errors: str = "strict") -> None:
    with reporting("write", path):
        write_bytes(path, text.encode(encoding, errors))


def write_bytes(path: Path, data: bytes) -> None:
    """Replace a file in one step, so that a failure leaves the old one whole."""
    with reporting("write", path):
        # Replace what a link points at, not the link.
        target = Path(os.path.realpath(path))
        permissions = _permissions_to_keep(target)
        _clear_leftovers(target.parent)
        with _temporary_file(target.parent) as (temporary, file):
            if permissions is not None:
                temporary.chmod(permissions)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
            if sys.platform == "win32":
                file.close()  # Windows cannot rename an open file.
            temporary.replace(target)


def _require_regular(path: Path) -> None:
    # Reading a pipe could wait for ever, and replacing a device would destroy it.
    if not stat.S_ISREG(path.stat().st_mode):
        raise OSError(errno.EINVAL, "Not a regular file")


def _permissions_to_keep(target: Path) -> int | None:
    if not target.exists():
        return None
    _require_regular(target)
    # A rename needs permission only for the folder, so without this check it would overwrite a
    # read-only file.
    if not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    return stat.S_IMODE(target.stat().st_mode)


@contextmanager
def _temporary_file(folder: Path) -> Iterator[tuple[Path, BinaryIO]]:
    """Make a file that other saves leave alone for as long as this process holds it."""
    while True:
        path = folder / f".centitick-{os.urandom(8).hex()}.tmp"
        try:
            with path.open("xb") as file:
                _lock(file)
                # Another save may have taken it for a leftover just before it was locked.
                if path.exists():
                    yield path, file
                    return
        finally:
            path.unlink(missing_ok=True)


def _clear_leftovers(folder: Path) -> None:
    """Remove the temporary files of saves that were killed. A failure must not stop this save."""
    # A large folder is listed only now and then, or filling it would take quadratic time.
    if (waits := _saves_until_listing.pop(folder, 0)) > 0:
        _saves_until_listing[folder] = waits - 1
        return
    with suppress(OSError):
        names = os.listdir(folder)  # noqa: PTH208
        if len(names) >= _NAMES_PER_SAVE:
            _saves_until_listing[folder] = len(names) // _NAMES_PER_SAVE
        for name in filter(_TEMPORARY_NAME.fullmatch, names):
            with suppress(OSError):
                _remove_if_abandoned(folder / name)


if sys.platform == "win32":

    def _lock(file: BinaryIO) -> None:
        """Windows itself refuses to remove an open file."""

    def _remove_if_abandoned(path: Path) -> None:
        # A save closes its file just before the rename, so a recent one may still be in use.
        if time.time() - path.stat().st_mtime > 60:
            path.unlink()

else:
    import fcntl

    def _lock(file: BinaryIO) -> None:
        # Where a file system has no locks, no other save can get one either, so none removes it.
        with suppress(OSError):
            fcntl.flock(file, fcntl.LOCK_EX)

    def _remove_if_abandoned(path: Path) -> None:
        # The system releases a lock when its process dies. Taking one that is held raises OSError.
        if stat.S_ISREG(path.lstat().st_mode):
            with path.open("r+b") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                path.unlink()
