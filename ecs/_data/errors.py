"""The exceptions of the core."""


class DeadEntityError(KeyError):
    """A handle names an entity that has been despawned, or that never existed."""

    # KeyError would print its message in quotes.
    __str__ = Exception.__str__


class MissingComponentError(KeyError):
    """An entity lacks the component that was asked for."""

    __str__ = Exception.__str__


class SystemCompileError(TypeError):
    """Numba cannot compile a user's system."""


class SnapshotError(ValueError):
    """A snapshot is damaged, or is not of this world."""


class BufferFullError(Exception):
    """A kernel ran out of room. The runner grows the buffer and repeats the ticks."""
