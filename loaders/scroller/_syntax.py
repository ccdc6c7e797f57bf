"""The dialect's tags and attributes, and the parser that checks them.

`level.xsd` states the same grammar for editors.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from loaders._encodings import parse_elements
from loaders._errors import LevelError, Location, quoted, suggest
from loaders._files import Locator

if TYPE_CHECKING:
    from lxml.etree import _Element

VERSION = 1
MAX_NAME_LENGTH = 255
TILE_SETS = ("background", "foreground", "play-area", "colour-map")

_MAX_PIXELS = 1_000_000


class Attribute(NamedTuple):
    """An integer among `numbers`, or else a name."""

    numbers: range | None = None
    required: bool = True
    default: int | None = None


class Rule(NamedTuple):
    """What an element may hold: children that stand once, at most once, or any number of times."""

    attributes: Mapping[str, Attribute] = {}
    once: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    many: tuple[str, ...] = ()
    has_text: bool = False

    @property
    def children(self) -> tuple[str, ...]:
        return self.once + self.optional + self.many


def _integer(lowest: int, highest: int, default: int | None = None) -> Attribute:
    return Attribute(range(lowest, highest + 1), default is None, default)


_NAME = Attribute()
_OPTIONAL_NAME = Attribute(required=False)
_POSITION = dict.fromkeys(("x", "y"), _integer(-_MAX_PIXELS, _MAX_PIXELS))
_SIZE = dict.fromkeys(("width", "height"), _integer(1, _MAX_PIXELS))
_OFFSET = dict.fromkeys(("offset-x", "offset-y"), _integer(-_MAX_PIXELS, _MAX_PIXELS, 0))
_ASSET = Rule({"name": _NAME, "path": _NAME})

RULES = {
    "level": Rule(
        {
            "version": _integer(VERSION, VERSION),
            "name": _OPTIONAL_NAME,
            "view-width": _integer(1, _MAX_PIXELS, 320),
            "view-height": _integer(1, _MAX_PIXELS, 180),
        },
        once=("textures", "characters", "player", "boss", "sections"),
        optional=("audio", "cinematic"),
    ),
    "textures": Rule(many=("texture",)),
    "texture": _ASSET,
    "audio": Rule(many=("song", "effect")),
    "song": _ASSET,
    "effect": _ASSET,
    "cinematic": Rule(many=("slide",)),
    "slide": Rule({"name": _NAME}, has_text=True),
    "characters": Rule(many=("character",)),
    "character": Rule(
        {
            "name": _NAME,
            "image": _NAME,
            **_SIZE,
            "health": _integer(1, 1_000_000),
            "speed": _integer(0, 1_000, 100),
            "damage": _integer(0, 1_000_000, 1),
        }
    ),
    "player": Rule({"type": _NAME, **_POSITION}),
    "boss": Rule({"name": _NAME, **_POSITION}),
    "sections": Rule(many=("section",)),
    "section": Rule(
        {**dict.fromkeys(_POSITION, _integer(0, _MAX_PIXELS)), **_SIZE, "song": _OPTIONAL_NAME},
        many=("enemy", "checkpoint", "obstacle", "object", *TILE_SETS, "camera-stop", "dialogue"),
    ),
    "enemy": Rule({"type": _NAME, **_POSITION}),
    "checkpoint": Rule({**_POSITION, "effect": _OPTIONAL_NAME}),
    "obstacle": Rule({"image": _NAME, **_POSITION, **_SIZE, **_OFFSET}),
    "object": Rule({"image": _NAME, **_POSITION}),
    **dict.fromkeys(TILE_SETS, Rule(many=("tile",))),
    "tile": Rule({"name": _NAME, **_POSITION}),
    "camera-stop": Rule({**_POSITION, "effect": _OPTIONAL_NAME}, many=("enemy",)),
    "dialogue": Rule(
        {"name": _NAME, "x": _POSITION["x"]._replace(required=False), "effect": _OPTIONAL_NAME},
        has_text=True,
    ),
}


# lxml knows no columns, and its lines are wrong for a tag that is wrapped or past line 65,535.
# Outside comments, CDATA and instructions, each "<" of well-formed XML begins a tag.
_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:]]>|\Z)|<\?.*?(?:\?>|\Z)"
    r"|<(?P<doctype>!DOCTYPE)|<(?P<start>[^/])",
    re.DOTALL,
)


class Tree(NamedTuple):
    """`locations` has one item for each element, in the order of their start tags."""

    root: "_Element"
    locations: Iterator[Location]


def parse_xml(text: str, file: str) -> Tree:
    """Parse well-formed XML that declares no entities, dropping comments and instructions."""
    locate = Locator(text, file)
    starts = list(_start_tags(text, locate))
    return Tree(parse_elements(text, file), map(locate, starts))


def _start_tags(text: str, locate: Locator) -> Iterator[int]:
    for markup in _MARKUP.finditer(text):
        if markup["doctype"]:
            message = "a DOCTYPE is refused, since its entities could expand or read other files"
            raise LevelError(locate(markup.start()), message, "remove it and write the values out")
        if markup["start"]:
            yield markup.start()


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
    # The version comes first, so that a newer file is refused for that and not for an unknown tag.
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
