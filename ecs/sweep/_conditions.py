"""A row's conditions: all that decides it besides its seed, as text that is alike in any process.

The hard part is the game's Python code. It is hashed with every value that it can reach through
globals, closures, defaults and imports. A value that cannot be hashed makes the conditions unique.
"""

import contextlib
import copyreg
import dis
import enum
import functools
import hashlib
import inspect
import itertools
import os
import re
import secrets
import struct
import sys
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any, NamedTuple, cast

import ecs
from ecs import Component, Game, Resource, System, World
from ecs._internals import level_hash, systems_of, trigger_of

# The first release's rows do not name their rules. The game comes last, so that a line that is cut
# short never matches.
CONDITIONS = re.compile(
    r"ticks=(?P<ticks>\d+) level=(?P<level>[0-9a-f]{12})(?: rules=(?P<rules>\d+))? "
    r"game=[0-9a-f]{12}"
)


class Conditions(NamedTuple):
    """`text` goes into the rows. It equals `known`, unless `unknown` names what that leaves out."""

    text: str
    known: str
    unknown: str | None


def conditions_of(
    world: World, rules: Game, settings: Mapping[str, int], ticks: int, *, set_up_once: bool
) -> Conditions:
    """Describe the runs of a level, given its world as set up with a fixed seed."""
    level = _hash(level_hash(world), world.width, world.height, world.tick_ms)
    chosen = sorted({**rules.settings, **settings}.items())
    # If every run starts from this world, its digest tells all that the setting up has done.
    setting_up = () if set_up_once else (rules.components, rules.setup)
    hasher = Hasher()
    code = [hasher.hash(each) for each in (*setting_up, rules.start, *systems_of(world))]
    game = _hash(world.digest(), chosen, code)
    opening = f"ticks={ticks} level={level[:12]} rules={ecs.RULES_VERSION} game="
    known = opening + game[:12]
    text = opening + secrets.token_hex(6) if hasher.unknown else known
    return Conditions(text, known, hasher.unknown)


def doubt(theirs: str, ours: Conditions, is_older: bool = False) -> str | None:
    """Word why the conditions cannot tell whether a row is one that we would make."""
    if is_older or _parts(theirs)["rules"] != _parts(ours.text)["rules"]:
        return "another release of Centitick was used"
    return ours.unknown


def difference(theirs: str, ours: str, *, only_ticks: bool = False) -> str | None:
    """Word how `theirs` differ from `ours`."""
    their_parts, our_parts = _parts(theirs), _parts(ours)
    if their_parts["ticks"] != our_parts["ticks"]:
        return f"a limit of {their_parts['ticks']} ticks, not {our_parts['ticks']}"
    if only_ticks or theirs == ours:
        return None
    if their_parts["rules"] != our_parts["rules"]:
        return f"rules version {their_parts['rules']}, not {our_parts['rules']}"
    if their_parts["level"] != our_parts["level"]:
        return "other level contents or format options"
    return "another game, other settings, or another version of the game or of Python"


def _parts(conditions: str) -> re.Match[str]:
    parts = CONDITIONS.fullmatch(conditions)
    assert parts
    return parts


def _hash(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


# Hashing values

# Python shares equal ones or not as it pleases, so their identity is no part of a game.
_SHARED_AT_WILL = (tuple, frozenset, range, slice, CodeType)
# Through these, code can reach values that it does not name.
_UNTRACEABLE = (eval, exec, globals, __import__)


class Hasher:
    """Hashes any value by its contents. `unknown` words the first value that had to be left out."""

    def __init__(self) -> None:
        self.unknown: str | None = None
        # Holding each value keeps its id from being given to another.
        self._seen: dict[int, tuple[int, object]] = {}

    def hash(self, value: Any, place: str = "a function") -> str:
        """`place` words the variable through which the value was reached."""
        kind = type(value)
        if (plain := _plain_bytes(value)) is not None:
            return _hash(kind.__name__, hashlib.sha256(plain).hexdigest())
        if id(value) in self._seen:
            return _hash("again", self._seen[id(value)][0])
        if kind not in _SHARED_AT_WILL:
            self._seen[id(value)] = len(self._seen), value
        try:
            if any(value is each for each in _UNTRACEABLE):
                raise TypeError
            return _hash(*self._facts(value, place))
        except Exception:
            # Taking a user's object apart runs its own code, which can raise anything at all.
            what = f"{place}, which holds a {kind.__name__}"
            self.unknown = self.unknown or f"the game uses {what} that cannot be compared"
            return _hash("unknown", kind.__name__)

    def _facts(self, value: Any, place: str) -> Iterator[object]:
        if name := _library_name(value):
            yield name
        elif type(value) in (set, frozenset):
            yield type(value).__name__, sorted(self._hash_apart(item, place) for item in value)
        elif isinstance(value, FunctionType):
            for variable, reached in _reached_by(value):
                yield self.hash(reached, f"`{variable}` in `{value.__name__}`")
        else:
            kind, parts = _parts_of(value)
            yield kind, [self.hash(part, place) for part in parts]

    def _hash_apart(self, item: Any, place: str) -> str:
        """Hash a set's item so that the order of the set, which varies, does not show."""
        count = len(self._seen)
        result = self.hash(item, place)
        while len(self._seen) > count:
            self._seen.popitem()
        return result


def _plain_bytes(value: Any) -> bytes | None:
    kind = type(value)
    if kind is bytes or kind is bytearray:
        return bytes(value)
    if kind is str:
        return bytes(value, "utf-8", "surrogatepass")
    if kind is int or kind is bool:
        return hex(value).encode()
    if kind is float or kind is complex:
        return struct.pack("<dd", value.real, value.imag)
    return b"" if value is None or value is ... or value is NotImplemented else None


def _parts_of(value: Any) -> tuple[str, Iterable[Any]]:
    """Return what sort of thing a value is, and the values that it is made of."""
    kind = type(value)
    if kind in (tuple, list):
        return kind.__name__, value
    if kind in (dict, MappingProxyType):
        return kind.__name__, list(value.items())
    match value:
        case CodeType():
            return "code", _code_parts(value)
        case ModuleType():
            return "module", _attributes(value)
        case type():
            return "class", _class_parts(value)
        case System():
            return "system", (value.function, trigger_of(value))
        case Component():
            return "component", (kind, *value)
        case enum.Enum():
            return "member", (kind, value.name, value.value, *_attributes(value))
        case MethodType():
            return "method", (value.__func__, value.__self__)
        case staticmethod() | classmethod():
            return "method", (kind, value.__func__)
        case property():
            return "property", (kind, value.fget, value.fset, value.fdel)
        case functools.cached_property():
            return "property", (kind, value.func)
    if kind.__module__.startswith("numba.") and hasattr(value, "py_func"):
        # An `@njit` function lists the signatures that it has met, unless it was given its own.
        given = [] if getattr(value, "_can_compile", False) else value.signatures
        return "njit", (value.py_func, value.targetoptions, repr(value.locals), repr(given))
    return "object", _pickled_parts(value)


def _pickled_parts(value: Any) -> Iterator[Any]:
    """Yield what pickle would store, and the attributes that a user's class may keep from it."""
    kind = type(value)
    reducer = copyreg.dispatch_table.get(kind)
    reduced: Any = reducer(value) if reducer else value.__reduce_ex__(4)
    yield kind
    if isinstance(reduced, str):
        # Only a name is stored. That tells nothing, but a cache has the function that it wraps.
        yield value.__wrapped__
    else:
        yield from reduced[:3]
        yield from (list(items or ()) for items in reduced[3:5])
    if not _is_library(kind.__module__):
        yield object.__getstate__(value)


def _attributes(owner: Any) -> list[tuple[str, Any]]:
    """Return the attributes by name, without the records that Python, enum and abc keep there."""
    is_enum = isinstance(owner, enum.Enum | enum.EnumType)

    def is_record(name: str, value: Any) -> bool:
        if name.startswith(("_abc_", "__annotate", "__objclass")):
            return True
        marks = "_" if is_enum else "__"
        is_method = callable(value) or isinstance(value, classmethod | property)
        return name.startswith(marks) and name.endswith(marks) and not is_method

    return [each for each in sorted(vars(owner).items()) if not is_record(*each)]


def _class_parts(kind: type) -> Iterator[Any]:
    # The module is left out, since a script is `__main__` in one process but not in the next.
    yield kind.__name__, type(kind), kind.__bases__
    attributes = _attributes(kind)
    if issubclass(kind, Component):
        fields = kind.__signature__.parameters
        yield [(each.name, each.kind, each.default) for each in fields.values()]
        yield inspect.get_annotations(kind, eval_str=True)
        # The core keeps its own private attributes on the class.
        attributes = [
            (name, value)
            for name, value in attributes
            if name not in fields and (isinstance(value, FunctionType) or name[0] != "_")
        ]
    elif issubclass(kind, Resource):
        yield inspect.get_annotations(kind, eval_str=True)
        attributes = [(name, value) for name, value in attributes if name[0] != "_"]
    elif issubclass(kind, enum.Enum):
        yield kind.__members__
    yield from attributes


# Libraries, which are known by name


def _is_library(module_name: str) -> bool:
    """Tell whether a module is Python's, numpy's, numba's or ours, but not one of our games."""
    package = module_name.partition(".")[0]
    if package in sys.stdlib_module_names:
        # A user's `code.py` or `select.py` takes the name from the standard library.
        file = getattr(sys.modules.get(package), "__file__", None) or ""
        return not file.endswith(".py") or Path(file).is_relative_to(Path(os.__file__).parent)
    is_game = module_name.startswith("ecs.games")
    return package in ("ecs", "loaders", "numba", "numpy") and not is_game


def _library_name(value: Any) -> str | None:
    """Return the name under which a library has this very object."""
    if isinstance(value, ModuleType):
        return value.__name__ if _is_library(value.__name__) else None
    if not callable(value):
        return None
    module = getattr(value, "__module__", None) or type(value).__module__
    name = getattr(value, "__qualname__", None) or getattr(value, "__name__", "")
    if not _is_library(module):
        return None
    found: Any = sys.modules.get(module)
    for step in name.split("."):
        found = getattr(found, step, None)
    # The classes of `None` and of functions, for example, are in no module.
    is_built_in_class = isinstance(value, type) and module == "builtins"
    return f"{module}.{name}" if found is value or is_built_in_class else None


# Reading a function's bytecode

_GLOBAL_LOADS = {"LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"}
_CELL_LOADS = {"LOAD_DEREF", "LOAD_CLASSDEREF", "LOAD_FROM_DICT_OR_DEREF"}
_ATTRIBUTE_LOADS = {"LOAD_ATTR", "LOAD_METHOD"}
_CALLING_FLAGS = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS


def _instructions(code: CodeType) -> list[dis.Instruction]:
    return [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]


def _code_parts(code: CodeType) -> Iterator[Any]:
    """Yield what code does, but not where it stands in its file, nor a function's docstring."""
    steps: list[tuple[str, int | None]] = []
    for step, following in itertools.pairwise([*_instructions(code), None]):
        assert step
        # From Python 3.13 on, a class's body stores the number of its first line.
        if following and following.argval == "__firstlineno__":
            continue
        if step.opcode in dis.hasconst:
            steps.append((step.opname, None))
            yield code.co_consts[step.arg or 0]
        else:
            steps.append((step.opname, step.arg))
    names = code.co_names, code.co_varnames, code.co_cellvars, code.co_freevars
    counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
    yield ascii((steps, names, counts, code.co_flags & _CALLING_FLAGS, code.co_exceptiontable))


def _reached_by(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """Yield a function's code, and each value that it can reach, with the variable's name."""
    code = function.__code__
    yield "code", code
    last_arguments = code.co_varnames[: code.co_argcount][::-1]
    defaults = zip(last_arguments, (function.__defaults__ or ())[::-1], strict=False)
    for name, value in (
        *defaults,
        *(function.__kwdefaults__ or {}).items(),
        *_attributes(function),
    ):
        yield name, (name, value)
    cells = {}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # The variable has no value yet.
            cells[name] = cell.cell_contents
    named = set()
    for steps in map(_instructions, _nested_code(code)):
        for index, step in enumerate(steps):
            if step.opname == "IMPORT_NAME":
                yield step.argval, _imported(function, *steps[index - 2 : index + 1])
            elif step.opname in _GLOBAL_LOADS:
                scope = ChainMap(function.__globals__, cast(Any, function).__builtins__)
                yield _looked_up(scope, steps, index)
            elif step.opname in _CELL_LOADS:
                named.add(step.argval)
                yield _looked_up(cells, steps, index)
    # A bare `super()` uses a cell without loading it.
    yield from ((name, value) for name, value in cells.items() if name not in named)


def _nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested_code(constant)


def _looked_up(
    scope: Mapping[str, Any], steps: list[dis.Instruction], index: int
) -> tuple[str, tuple[Any, ...]]:
    """Return a name such as `tuning.SPEED`, and its value in a tuple if it has one.

    Of a user's module that is only asked for an attribute, the rest does not count.
    """
    name = steps[index].argval
    found: tuple[Any, ...] = (scope[name],) if name in scope else ()
    for step in itertools.islice(steps, index + 1, None):
        is_users_module = found and isinstance(found[0], ModuleType) and not _library_name(found[0])
        if not is_users_module or step.opname not in _ATTRIBUTE_LOADS:
            break
        name += f".{step.argval}"
        found = (getattr(found[0], step.argval),) if hasattr(found[0], step.argval) else ()
    return name, found


def _imported(function: FunctionType, *steps: dis.Instruction) -> Any:
    """Return what an import statement within a function gives it."""
    level, names, module_name = (step.argval for step in steps)
    if not level and _is_library(module_name):
        return None
    try:
        module = __import__(module_name, function.__globals__, None, names, level)
    except ImportError:
        return None
    return [getattr(module, name, None) for name in names] if names else module
