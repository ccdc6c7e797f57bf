"""What can be wrong with a replay."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ecs._errors import SnapshotError
from loaders import LevelError


class ReplayError(ValueError):
    """A replay cannot be written, read or played as it was recorded. The message names the file."""


@contextmanager
def accessing(path: Path, action: str) -> Iterator[None]:
    """Word the operating system's refusal to "read" or "write" a file."""
    try:
        yield
    except LevelError as error:
        raise ReplayError(f"{path}: {error.message}") from error
    except OSError as error:
        raise ReplayError(f"{path}: cannot {action} the file: {error.strerror}") from error


@contextmanager
def decoding(path: Path, part: str) -> Iterator[None]:
    """Word any fault in a part of a file whose checksums are right."""
    try:
        yield
    except ReplayError:
        raise
    except LevelError as error:
        raise ReplayError(f"{path}: {part}: {error.message}") from None
    except SnapshotError as error:
        raise ReplayError(f"{path}: {part}: {error}") from None
    except MemoryError:
        raise ReplayError(f"{path}: {part} needs more memory than there is") from None
    except (ValueError, TypeError, OverflowError, RecursionError, zlib.error) as error:
        raise ReplayError(f"{path}: {part} is malformed: {error!s:.200}") from None
