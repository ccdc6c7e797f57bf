"""From text to a tree of elements, each with its line and column."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from loaders._errors import LevelError, Location
from loaders._text import Locator
from loaders._xml import parse_elements

if TYPE_CHECKING:
    from lxml.etree import _Element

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
