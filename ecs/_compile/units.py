"""Units: single functions as LLVM bitcode, for one list of argument types.

Numba would optimise every function, and emit machine code for it, together with all that it calls.
For a tick of many short functions that repeats most of the work at each level of the call tree. A
unit is only translated, and programs.py optimises it as part of whatever finally calls it. Units
are cached too, so an edited system finds `world.get` and its own unchanged helpers ready.
"""

import io
import pickle
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from llvmlite import binding

from ecs._compile import cache, numba_internals
from ecs._compile.cache import Name
from ecs._compile.fingerprints import Fingerprint
from ecs._compile.numba_internals import ADDRESS_PREFIXES, ENVIRONMENT_PREFIX, cgutils, templates


class Unit(NamedTuple):
    name: Name
    bitcode: bytes
    callees: tuple[Name, ...]
    returned: bytes | None  # Its type, pickled.
    constants: dict[str, list[Any]]  # Python objects, by the global through which it finds them.
    cacheable: bool

    @property
    def symbol(self) -> str:
        return f"centitick.{self.name.key}"


class Options(NamedTuple):
    """How a function is translated."""

    returned: Any = None  # None leaves the type to numba.
    inlining: str = ""  # An attribute of LLVM's.
    wrapper: bool = False  # Python can call it, through the symbol with ".python" added.
    nogil: bool = False


# By key. With a unit, all that it calls is here too.
_units: dict[str, Unit] = {}


def _pickle_type(kind: Any, classes: list[type]) -> bytes | None:
    """Pickle a user's class as its place among those that the unit's key covers."""
    file = io.BytesIO()

    class Pickler(pickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            return classes.index(value) if isinstance(value, type) and value in classes else None

    try:
        Pickler(file).dump(kind)
    except (pickle.PicklingError, AttributeError, TypeError):
        return None
    return file.getvalue()


def _unpickle_type(pickled: bytes, classes: list[type]) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, place: int) -> type:
            return classes[place]

    return Unpickler(io.BytesIO(pickled)).load()


def _load(name: Name) -> Unit | None:
    if name.key not in _units:
        unit = cache.read(name)
        if unit is None or not all(map(_load, unit.callees)):
            return None
        _units[name.key] = unit
    return _units[name.key]


def make_private(module: Any, public: Iterable[str]) -> None:
    """Hide all other functions. Only then will LLVM drop them, or change how they are called."""
    kept = set(public)
    for function in module.functions:
        # Numba's pass that removes needless counting of references knows these by their names.
        if not (function.is_declaration or function.name in kept or function.name[:4] == "NRT_"):
            function.linkage = binding.Linkage.internal


def drop_unused(module: Any) -> None:
    passes = binding.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, numba_internals.pass_builder())


def _rename_environments(
    module: Any, symbol: str, constants: dict[str, list[Any]]
) -> dict[str, list[Any]]:
    """Numba's names for them hold a counter, so they would clash with those of another run."""
    renamed: dict[str, list[Any]] = {}
    for variable in module.global_variables:
        if variable.name.startswith(ENVIRONMENT_PREFIX):
            name = f"{ENVIRONMENT_PREFIX}.{symbol}.{len(renamed)}"
            renamed[name] = constants.get(variable.name, [])
            variable.name, variable.linkage = name, binding.Linkage.common
    return renamed


def keep_environments(
    module: Any, symbol: str, constants: dict[str, list[Any]]
) -> dict[str, list[Any]]:
    """Drop all that a module does not use, and return the constants of what is left."""
    for variable in module.global_variables:
        if variable.name.startswith(ENVIRONMENT_PREFIX):
            variable.linkage = binding.Linkage.internal
    drop_unused(module)
    return _rename_environments(module, symbol, constants)


def _translate(
    name: Name, fingerprint: Fingerprint, function: Any, arguments: Any, options: Options
) -> tuple[Unit, Any]:
    translation = numba_internals.translate(
        function, arguments, options.returned, wrapper=options.wrapper, nogil=options.nogil
    )
    module, symbol = translation.module, f"centitick.{name.key}"
    if options.inlining:
        module.get_function(translation.name).add_function_attribute(options.inlining)
    # A function of numba's own may have brought along a unit that this one also calls directly.
    make_private(module, (translation.name, translation.wrapper_name))
    module.get_function(translation.name).name = symbol
    if options.wrapper:
        module.get_function(translation.wrapper_name).name = f"{symbol}.python"
    known = {key: value for unit in _units.values() for key, value in unit.constants.items()}
    constants = keep_environments(module, symbol, known | translation.constants)
    returned = _pickle_type(translation.returned, list(fingerprint.classes))
    cacheable = (
        fingerprint.cacheable
        and returned is not None
        and all(callee.cacheable for callee in translation.callees)
        and not any(each.name.startswith(ADDRESS_PREFIXES) for each in module.global_variables)
        and _pickle_type(constants, []) is not None
    )
    callees = tuple(dict.fromkeys(callee.name for callee in translation.callees))
    unit = Unit(name, module.as_bitcode(), callees, returned, constants, cacheable)
    return unit, translation.returned


def unit_of(
    family: str,
    fingerprint: Fingerprint,
    function: Callable[[], Any],
    arguments: tuple[Any, ...],
    options: Options,
) -> tuple[Unit, Any]:
    """Find or make the unit of `function()`; return it and the type of its result.

    The fingerprint must cover the function, the arguments and the options.
    """
    name = Name(family, fingerprint.digest)
    unit = _load(name)
    if unit and unit.returned:
        return unit, _unpickle_type(unit.returned, list(fingerprint.classes))
    unit, returned = _translate(name, fingerprint, function(), arguments, options)
    _units[name.key] = unit
    if unit.cacheable:
        cache.write(name, unit)
    return unit, returned


def with_callees(*units: Unit) -> list[Unit]:
    """Return some units and all that they call, directly or not."""
    found, keys = list(units), {unit.name.key for unit in units}
    for caller in found:
        for name in caller.callees:
            if name.key not in keys:
                keys.add(name.key)
                found.append(_units[name.key])
    return found


def link(unit: Unit, *others: Unit) -> Any:
    """Return a module with some units and all that they call. Only the first is public."""
    module = binding.parse_bitcode(unit.bitcode)
    for callee in with_callees(unit, *others)[1:]:
        module.link_in(binding.parse_bitcode(callee.bitcode))
    make_private(module, (unit.symbol, f"{unit.symbol}.python"))
    return module


def _link_for_numba(unit: Unit) -> Any:
    module = link(unit)
    # Several of numba's functions may each bring a copy.
    module.get_function(unit.symbol).linkage = binding.Linkage.linkonce_odr
    return module


def call_of(unit: Unit, returned: Any, arguments: tuple[Any, ...]) -> tuple[Any, Any]:
    """Return the `Definition` of a call to a unit."""

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        numba_internals.note_callee(context, unit, _link_for_numba)
        signature = templates.signature(returned, *arguments)
        kind = numba_internals.code_type(context, signature)
        code = cgutils.get_or_insert_function(builder.module, kind, unit.symbol)
        return numba_internals.call_code(context, builder, code, signature, values)

    return returned, emit
