"""Checking elements against the grammar, and giving their attributes types."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from loaders._errors import LevelError, Location, quoted, suggest
from loaders.scroller._grammar import MAX_NAME_LENGTH, RULES, VERSION, Attribute
from loaders.scroller._xml import parse_xml

if TYPE_CHECKING:
    from lxml.etree import _Element

_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")
_BLANKS = re.compile(r"[ \t\r\n]+")
# Tells an editor where the XSD is. The reader never follows it.
_SCHEMA_HINT = "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"


@dataclass(frozen=True, slots=True)
class Node:
    """An element that obeys the grammar. `node[name]` is an attribute, its default, or None."""

    tag: str
    values: Mapping[str, Any]
    text: str
    children: tuple["Node", ...]
    location: Location

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    def all(self, *path: str) -> list["Node"]:
        """Return the elements at the end of a path of tags, in the file's order."""
        nodes = [self]
        for tag in path:
            nodes = [child for node in nodes for child in node.children if child.tag == tag]
        return nodes

    def one(self, tag: str) -> "Node":
        return self.all(tag)[0]

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


def parse(text: str, file: str) -> Node:
    """Return the `<level>` element, or raise LevelError at the first thing that is wrong."""
    root, locations = parse_xml(text, file)
    location = next(locations)
    if root.tag != "level":
        message = f"not a side-scroller level: the outermost tag is {quoted(str(root.tag))}"
        raise LevelError(location, message, f'begin with <level version="{VERSION}">, no xmlns')
    # First, because a newer file's new tags are not what is wrong with it.
    version = _collapsed(root.get("version", ""))
    if _INTEGER.fullmatch(version) and int(version) > VERSION:
        message = f"this level has version {version}, newer than version {VERSION}"
        raise LevelError(location, message, "upgrade centitick to read it")
    return _node(root, location, locations)


def _node(element: "_Element", location: Location, locations: Iterator[Location]) -> Node:
    tag = str(element.tag)
    values = _values(element, tag, location)
    text = _text(element.text, tag, location)
    children = tuple(_children(element, tag, locations))
    for needed in RULES[tag].once:
        if all(child.tag != needed for child in children):
            raise LevelError(location, f"<{tag}> has no <{needed}>", "add one")
    return Node(tag, values, text, children, location)


def _children(parent: "_Element", tag: str, locations: Iterator[Location]) -> Iterator[Node]:
    rule = RULES[tag]
    first: dict[str, Location] = {}
    for element in parent:
        name, location = str(element.tag), next(locations)
        if name not in rule.children:
            raise _stray_tag(name, tag, location)
        if first.setdefault(name, location) is not location and name not in rule.many:
            message = f"a second <{name}>, after that of line {first[name].line}"
            raise LevelError(location, message, "a level has only one")
        yield _node(element, location, locations)
        _text(element.tail, tag, location)


def _stray_tag(name: str, parent: str, location: Location) -> LevelError:
    if homes := [f"<{tag}>" for tag, rule in RULES.items() if name in rule.children]:
        message = f"<{name}> does not belong in <{parent}>"
        return LevelError(location, message, f"move it into {' or '.join(homes)}")
    choices = RULES[parent].children
    remedy = suggest(name, choices) if choices else f"<{parent}> holds no tags"
    return LevelError(location, f"unknown tag {quoted(name)} in <{parent}>", remedy)


def _text(raw: str | None, tag: str, location: Location) -> str:
    text = _collapsed(raw or "")
    if text and not RULES[tag].has_text:
        remedy = "put a value in an attribute, and a note between <!-- and -->"
        raise LevelError(location, f"stray text {quoted(text)} in <{tag}>", remedy)
    return text


def _values(element: "_Element", tag: str, location: Location) -> dict[str, Any]:
    attributes = RULES[tag].attributes
    # Unknown names first: a misspelt attribute is the reason why the right one is missing.
    for name in element.attrib:
        if name not in attributes and name != _SCHEMA_HINT:
            remedy = suggest(name, attributes) if attributes else "it takes none"
            raise LevelError(location, f"unknown attribute {quoted(name)} of <{tag}>", remedy)
    values = {}
    for name, attribute in attributes.items():
        raw = element.get(name)
        if raw is None and attribute.required:
            message = f"<{tag}> lacks the attribute {name!r}"
            raise LevelError(location, message, f"give {_wanted(attribute)}")
        values[name] = attribute.default if raw is None else _value(raw, attribute)
        if raw is not None and values[name] is None:
            message = f"{name!r} of <{tag}> cannot be {quoted(raw)}"
            raise LevelError(location, message, f"give {_wanted(attribute)}")
    return values


def _value(raw: str, attribute: Attribute) -> int | str | None:
    text = _collapsed(raw)
    if attribute.numbers is None:
        return text if 0 < len(text) <= MAX_NAME_LENGTH else None
    return int(text) if _INTEGER.fullmatch(text) and int(text) in attribute.numbers else None


def _wanted(attribute: Attribute) -> str:
    if attribute.numbers is None:
        return f"1 to {MAX_NAME_LENGTH} characters"
    lowest, highest = attribute.numbers[0], attribute.numbers[-1]
    return str(lowest) if lowest == highest else f"a whole number from {lowest} to {highest}"


def _collapsed(text: str) -> str:
    # As XSD does for a token, so that indentation and line ends mean nothing.
    return _BLANKS.sub(" ", text).strip(" ")
