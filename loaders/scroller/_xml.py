"""From text to a tree of elements, each with its line and column."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from loaders._errors import LevelError, Location
from loaders._text import Locator

if TYPE_CHECKING:
    from lxml.etree import _Element

# lxml knows no columns, and its lines are wrong for a tag that is wrapped or past line 65,535.
# Outside comments, CDATA and instructions, each "<" of well-formed XML begins a tag.
_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:]]>|\Z)|<\?.*?(?:\?>|\Z)"
    r"|<(?P<doctype>!DOCTYPE)|<(?P<start>[^/])",
    re.DOTALL,
)
_PLACE_IN_MESSAGE = re.compile(r",? line \d+, column \d+$")
_REMEDIES = {
    "EntityRef": "write an ampersand as &amp;",
    "Entity '": "type the character itself; XML knows only &amp; &lt; &gt; &quot; and &apos;",
    "AttValue": 'put the value in straight quotes, as in x="10"',
    "XML declaration allowed only": "remove what stands before <?xml",
}


class Tree(NamedTuple):
    """`locations` has one item for each element, in the order of their start tags."""

    root: "_Element"
    locations: Iterator[Location]


def parse_xml(text: str, file: str) -> Tree:
    """Parse well-formed XML that declares no entities, dropping comments and instructions."""
    # Imported here, so that the other formats do not wait for it.
    from lxml import etree

    locate = Locator(text, file)
    starts = list(_start_tags(text, locate))
    parser = etree.XMLParser(
        encoding="utf-8",
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    # libxml2 counts only line feeds as lines.
    data = re.sub("\r\n?", "\n", text).encode(errors="surrogatepass")
    try:
        return Tree(etree.fromstring(data, parser), map(locate, starts))
    except etree.XMLSyntaxError as error:
        line, column = error.position
        raise _malformed(error.msg, Location(file, max(line, 1), max(column, 1))) from None


def _start_tags(text: str, locate: Locator) -> Iterator[int]:
    for markup in _MARKUP.finditer(text):
        if markup["doctype"]:
            message = "a DOCTYPE is refused, since its entities could expand or read other files"
            raise LevelError(locate(markup.start()), message, "remove it and write the values out")
        if markup["start"]:
            yield markup.start()


def _malformed(cause: str, location: Location) -> LevelError:
    remedy = next((fix for sign, fix in _REMEDIES.items() if sign in cause), "correct the markup")
    cause = " ".join(_PLACE_IN_MESSAGE.sub("", cause).split())[:200]
    return LevelError(location, f"not well-formed XML: {cause}", remedy)
