"""Specialised programs: an entry point compiled once more, for tables of which facts are known.

The general code asks a table where each column starts, and calls each system through its address.
Here the same units are linked with the systems' own, and each load that a fact answers is replaced
by the answer. LLVM then inlines the systems, and drops what those tables have no use for.

llvmlite cannot change an instruction that it has parsed, so the module is edited as text.
"""

import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from llvmlite import binding

from ecs._compile.cache import Name
from ecs._compile.calls import CALLEE
from ecs._compile.columns import LABEL, label_of
from ecs._compile.programs import EntryPoint, load_program, wrapper_of
from ecs._compile.sources import digest_of, family_of, module_digest
from ecs._compile.units import Unit, link, with_callees
from ecs._compile.user_code import loaded_systems
from ecs._data.component import codes
from ecs._data.table import Table

# A longer column gains little by being known, and LLVM would refuse to unroll a loop over it.
_MOST_ROWS = 48


class Fact(NamedTuple):
    """What a load gives. Among the `words`, an address of a system stands for that system."""

    kind: str
    words: tuple[int, ...]


# It is the one word; it is so many bytes past where it is read from; it points to the words; it has
# no bits but those of the one word.
_WORD, _OFFSET, _POINTER, _BITS = "word", "offset", "pointer", "bits"
# It is no load, but the end of a turn of a loop that is to be unrolled.
_FEW_TURNS = "few turns"

# By the labels of the loads.
Facts = dict[str, Fact]


# ---- Gathering facts


def layout_of(table: Table) -> Facts:
    """Return the place and the length of each column that lies in a table's own block."""
    facts = {}
    for name, column in table.COLUMNS.items():
        if not (column.word or column.shared):
            offset = table.offset(name) - 8 * column.address_word
            facts[label_of(column, "start")] = Fact(_OFFSET, (offset,))
            facts[label_of(column, "rows")] = Fact(_WORD, (column.length(table.room),))
    return facts


def lengths_of(table: Table, names: Iterable[str]) -> Facts:
    return {
        label_of(table.COLUMNS[name], "rows"): Fact(_WORD, (len(table.array(name)),))
        for name in names
    }


def values_of(table: Table, names: Iterable[str]) -> Facts:
    """For scalars, and for shared columns of words."""
    facts = {}
    for name in names:
        column, array = table.COLUMNS[name], table.array(name)
        assert column.fixed
        if column.scalar:
            facts[label_of(column, "item")] = Fact(_WORD, tuple(array.tolist()))
        elif len(array) <= _MOST_ROWS:
            facts[label_of(column, "start")] = Fact(_POINTER, tuple(array.ravel().tolist()))
            facts[label_of(column, "next")] = Fact(_FEW_TURNS, ())
            facts |= lengths_of(table, [name])
    return facts


def items_by_code(table: Table, names: Iterable[str], known: Container[int]) -> Facts:
    """For columns with a row for each code. Codes differ from run to run, but their keys do not."""
    return {
        label_of(table.COLUMNS[name], str(key)): Fact(_WORD, (int(table.array(name)[code]),))
        for key, code in sorted(codes.copy().items())
        if code in known
        for name in names
    }


def possible_bits(table: Table, name: str, bits: int) -> Facts:
    """Say that no item of a column will have other bits than these."""
    column = table.COLUMNS[name]
    within_item = bits & (1 << 8 * column.dtype.itemsize) - 1 if not column.scalar else bits
    return {label_of(column, "item"): Fact(_BITS, (within_item,))}


# ---- Editing LLVM's text

_LABELLED = re.compile(rf"^  (.*), !{re.escape(LABEL)} (!\d+)(.*)$", re.MULTILINE)
_NODE = re.compile(r'^(!\d+) = !\{!"([^"]*)"\}$', re.MULTILINE)
_LOAD = re.compile(r"(\S+) = (load (\w+), ptr ([^,]+).*)")
_CONVERSION = re.compile(r"(\S+) = inttoptr (i64 \S+) to ptr")
# LLVM's own numbers for the nodes of metadata are all lower.
_UNROLL = "!2000000000"


def _symbol_for(address: int) -> str:
    """Return a symbol that has this value, and that names the same system in a later run."""
    symbol = f"centitick.address.{loaded_systems[address].name.key}"
    binding.add_symbol(symbol, address)
    return symbol


def _constant(word: int) -> str:
    return f"ptrtoint (ptr @{_symbol_for(word)} to i64)" if word in loaded_systems else str(word)


def _answer(instruction: str, label: str, fact: Fact) -> str:
    if fact.kind == _FEW_TURNS:
        return f"{instruction}, !llvm.loop {_UNROLL}"
    parts = _LOAD.fullmatch(instruction)
    assert parts
    result, load, kind, place = parts.groups()
    if fact.kind == _WORD:
        return f"{result} = add i64 0, {_constant(fact.words[0])}"
    if fact.kind == _OFFSET:
        return f"{result} = getelementptr i8, ptr {place}, i64 {fact.words[0]}"
    if fact.kind == _POINTER:
        return f"{result} = getelementptr i8, ptr @{label}, i64 0"
    whole = f"%whole{result[1:]}"
    return f"{whole} = {load}\n  {result} = and {kind} {whole}, {fact.words[0]}"


def _edited(text: str, facts: Facts) -> str:
    labels = dict(_NODE.findall(text))

    def edit(line: re.Match[str]) -> str:
        instruction, label = line[1] + line[3], labels[line[2]]
        if label in facts:
            instruction = _answer(instruction, label, facts[label])
        elif label == CALLEE:
            instruction = _CONVERSION.sub(r"\1 = call ptr @copy_of_system(\2)", instruction)
        return f"  {instruction}"

    return _LABELLED.sub(edit, text)


def _copy_finder(copies: Mapping[int, Unit]) -> str:
    """Define a function that turns a system's address into its copy in the module, if it has one.

    The address itself stays what it was, since a failure is reported with it.
    """
    lines = ["%code0 = inttoptr i64 %address to ptr"]
    for index, (address, unit) in enumerate(copies.items()):
        lines += [
            f"%is{index} = icmp eq i64 %address, {_constant(address)}",
            f"%code{index + 1} = select i1 %is{index}, ptr @{unit.symbol}, ptr %code{index}",
        ]
    body = "\n".join([*lines, f"ret ptr %code{len(copies)}"])
    return f"define internal ptr @copy_of_system(i64 %address) alwaysinline {{\n{body}\n}}"


def _definitions(facts: Facts, copies: Mapping[int, Unit]) -> Iterable[str]:
    yield _copy_finder(copies)
    yield f'{_UNROLL} = distinct !{{{_UNROLL}, !{{!"llvm.loop.unroll.full"}}}}'
    for address in _systems_in(facts):
        yield f"@{_symbol_for(address)} = external global i8"
    for label, (kind, words) in facts.items():
        if kind == _POINTER:
            items = ", ".join(f"i64 {_constant(word)}" for word in words)
            yield f"@{label} = internal constant [{len(words)} x i64] [{items}]"


# ---- Making the program


def _systems_in(facts: Facts) -> list[int]:
    words = (word for fact in facts.values() for word in fact.words)
    return list(dict.fromkeys(word for word in words if word in loaded_systems))


def _specialised_unit(name: Name, entries: Sequence[EntryPoint], facts: Facts) -> Unit:
    found = {address: loaded_systems[address].unit() for address in _systems_in(facts)}
    copies = {address: unit for address, unit in found.items() if unit}
    root, *others = units = [*(entry.unit() for entry in entries), *copies.values()]
    text = _edited(str(link(*units)), facts)
    for entry, unit in zip(entries[1:], others, strict=False):
        pointer = f"@{entry.pointer_symbol} ="
        text = text.replace(
            f"{pointer} external global ptr", f"{pointer} internal constant ptr @{unit.symbol}"
        )
    module = binding.parse_assembly("\n".join([text, *_definitions(facts, copies)]))
    parts = with_callees(*units)
    constants = {key: value for part in parts for key, value in part.constants.items()}
    unit = Unit(name, b"", (), None, constants, all(part.cacheable for part in parts))
    # LLVM's loader remembers even private names, and would later give a copy for its original.
    for other in others:
        module.get_function(other.symbol).name = f"copy.{other.symbol}"
    for suffix in ("", ".python"):
        module.get_function(root.symbol + suffix).name = unit.symbol + suffix
    return unit._replace(bitcode=module.as_bitcode())


def specialise(function: Any, callees: Iterable[Any], facts: Facts) -> Callable[..., Any]:
    """Like `direct_call`, for tables of which the facts hold. `callees` are compiled in with it."""
    entries = [each.entry for each in (function, *callees)]
    known = [(label, kind, [*map(_constant, words)]) for label, (kind, words) in facts.items()]
    # Edits of a game's systems make versions in one family, and its levels have a family each.
    numbers = [fact for fact in facts.values() if fact.kind == _OFFSET]
    systems = [loaded_systems[address].name.family for address in _systems_in(facts)]
    name = Name(
        family_of(__name__, systems, numbers),
        digest_of(module_digest(__name__), [entry.name for entry in entries], known),
    )
    label = f"{function.__name__}, specialised"
    symbol = load_program(name, label, lambda: _specialised_unit(name, entries, facts), long=True)
    return wrapper_of(symbol, function.__name__)  # type: ignore[no-any-return]
