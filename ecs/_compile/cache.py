"""The files in which compiled code is kept.

An entry is named by a digest of all that went into it, so none is ever stale. It also belongs to a
family, such as all versions of one system, of which only the latest few are kept. A file that is
damaged, missing or cannot be written only costs a compile.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import secrets
from pathlib import Path
from typing import Any, NamedTuple

from ecs._compile.numba_internals import config, user_cache_dir

# A few, so that undoing an edit finds its code again.
VERSIONS_KEPT = 3
MAX_BYTES = 200_000_000

_CHECKSUM_BYTES = 32


class Name(NamedTuple):
    """Both are hexadecimal digests. The key alone decides what an entry holds."""

    family: str
    key: str

    def __str__(self) -> str:
        return f"{self.family}-{self.key}"


# The keys that this process has used, which are never cleared by it.
_in_use: set[str] = set()


def folders() -> list[Path]:
    """Return the folders that are searched. New entries go to the first that can take them."""
    if config.CACHE_DIR:
        return [Path(config.CACHE_DIR, "centitick")]
    return [
        Path(__file__).parents[1] / "__pycache__" / "compiled",
        Path(user_cache_dir("centitick")),
    ]


@functools.cache
def writable_folder() -> Path | None:
    for folder in folders():
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            trial = folder / f"{secrets.token_hex(8)}.tmp"
            trial.touch()
            trial.unlink()
            return folder
    return None


def _file_names(folder: Path) -> list[str]:
    try:
        # Several times quicker than `Path.iterdir`, and a cold start lists the folder very often.
        return os.listdir(folder)  # noqa: PTH208
    except OSError:
        return []


def _read_file(path: Path) -> Any:
    try:
        content = path.read_bytes()
    except OSError:
        return None
    checksum, pickled = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
    if checksum != hashlib.sha256(pickled).digest():
        return None
    # The time of the latest use decides what is cleared first.
    with contextlib.suppress(OSError):
        os.utime(path)
    return pickle.loads(pickled)


def read(name: Name) -> Any:
    """Return an entry, or None."""
    _in_use.add(name.key)
    for folder in folders():
        if (entry := _read_file(folder / str(name))) is not None:
            return entry
        # A function that has moved to another file has the same key in another family.
        for other in _file_names(folder):
            if other.endswith(name.key) and (entry := _read_file(folder / other)) is not None:
                return entry
    return None


def write(name: Name, entry: Any) -> None:
    """Store an entry in one step, so that any number of processes can share the folder."""
    _in_use.add(name.key)
    folder = writable_folder()
    if folder is None:
        return
    pickled, draft = pickle.dumps(entry), folder / f"{secrets.token_hex(8)}.tmp"
    with contextlib.suppress(OSError):
        _clear_oldest(folder)
        try:
            draft.write_bytes(hashlib.sha256(pickled).digest() + pickled)
            draft.replace(folder / str(name))
        finally:
            draft.unlink(missing_ok=True)
        family = [other for other in _file_names(folder) if other.startswith(name.family)]
        for path, _ in _latest_first(folder, family)[VERSIONS_KEPT:]:
            _clear(path)


def _latest_first(folder: Path, names: list[str]) -> list[tuple[Path, os.stat_result]]:
    found = []
    for name in names:
        # Another process may have cleared it just now.
        with contextlib.suppress(OSError):
            found.append((folder / name, (folder / name).stat()))
    return sorted(found, key=lambda each: -each[1].st_mtime_ns)


def _clear(path: Path) -> None:
    if path.name.partition("-")[2] not in _in_use:
        path.unlink(missing_ok=True)


@functools.cache
def _clear_oldest(folder: Path) -> None:
    """Once in a process, bring the folder within its limit. That also ends abandoned families."""
    total = 0
    for path, status in _latest_first(folder, _file_names(folder)):
        total += status.st_size
        if total > MAX_BYTES:
            _clear(path)
