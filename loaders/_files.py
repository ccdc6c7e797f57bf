"""Bounded reads and atomic writes."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from loaders._errors import LevelError, Location
from loaders._text import Locator

AnyPath: TypeAlias = str | os.PathLike[str]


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
        draft = target.with_name(f".centitick-{os.urandom(8).hex()}.tmp")
        try:
            _write_draft(draft, data, permissions)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _require_regular(path: Path) -> None:
    # Reading a pipe could wait for ever, and replacing a device would destroy it.
    if not stat.S_ISREG(path.stat().st_mode):
        raise OSError(errno.EINVAL, "Not a regular file")


def _permissions_to_keep(target: Path) -> int | None:
    if not target.exists():
        return None
    _require_regular(target)
    # A rename asks only the folder, and so would overwrite a read-only file.
    if not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    return stat.S_IMODE(target.stat().st_mode)


def _write_draft(draft: Path, data: bytes, permissions: int | None) -> None:
    with draft.open("xb") as file:
        if permissions is not None:
            draft.chmod(permissions)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
