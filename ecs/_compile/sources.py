"""Digests of the core's own source, for naming the machine code that is made of it.

Comments, docstrings and line numbers are left out, since they change no machine code.
"""

import ast
import functools
import hashlib
import inspect
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite
import numba
import numpy as np

from ecs._compile import cache
from ecs._compile.numba_internals import machine_settings

_PACKAGE = Path(__file__).parents[1]

# Read now, while the files are still those that are being imported.
_SOURCES = {
    f"ecs.{path.parent.name}.{path.stem}": path.read_bytes()
    for path in sorted(_PACKAGE.glob("_*/*.py"))
}

# These tell numba what the types of the core mean, so every kernel depends on them.
_TYPE_MODULES = ("ecs._compile.programs",)


class _Summary(NamedTuple):
    digest: str
    imports: list[str]


def digest_of(*facts: object) -> str:
    """Digest values that `repr` describes in full."""
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]


@functools.cache
def toolchain() -> str:
    """Digest all that decides the machine code, besides the functions that are compiled."""
    versions = sys.version_info[:2], numba.__version__, llvmlite.__version__, np.__version__
    return digest_of(versions, machine_settings())


def family_of(*facts: object) -> str:
    """Name a family of cache entries. Machines that share a folder do not share families."""
    return digest_of(toolchain(), facts)[:16]


def _statements(body: list[Any]) -> Iterator[Any]:
    """Like `ast.walk`, but several times quicker, as it stays out of expressions."""
    for node in body:
        yield node
        for block in ("body", "orelse", "handlers", "finalbody", "cases"):
            yield from _statements(getattr(node, block, []))


def summarise(source: bytes) -> _Summary:
    tree, imports = ast.parse(source), []
    for node in _statements([tree]):
        if isinstance(node, ast.ImportFrom):
            imports += [str(node.module), *(f"{node.module}.{each.name}" for each in node.names)]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            del node.body[: ast.get_docstring(node, clean=False) is not None]
    return _Summary(digest_of(ast.dump(tree)), [name for name in imports if name in _SOURCES])


@functools.cache
def _summaries() -> dict[str, _Summary]:
    # Parsing the core takes a good part of a second, so this is cached as well.
    texts = hashlib.sha256(b"".join(_SOURCES.values())).digest()
    name = cache.Name(family_of("sources"), digest_of(toolchain(), list(_SOURCES), texts))
    summaries: dict[str, _Summary] | None = cache.read(name)
    if summaries is None:
        summaries = {module: summarise(source) for module, source in _SOURCES.items()}
        cache.write(name, summaries)
    return summaries


@functools.cache
def module_digest(module: str) -> str:
    """Digest a module of the core, with all that it imports from the core, directly or not."""
    summaries, reached = _summaries(), {*_TYPE_MODULES, module}
    waiting = list(reached)
    while waiting:
        new = set(summaries[waiting.pop()].imports) - reached
        reached |= new
        waiting += new
    return digest_of(toolchain(), [(name, summaries[name].digest) for name in sorted(reached)])


def module_of(function: Any) -> str:
    """Return the module that defines a kernel, whose `__module__` may have been made public."""
    return str(inspect.unwrap(function).__globals__["__name__"])
