"""The XML parser, set up to keep lines and to read nothing but the text that it is given."""

import re
from typing import TYPE_CHECKING

from loaders._errors import LevelError, Location
from loaders._text import Locator

if TYPE_CHECKING:
    from lxml.etree import _Element

_PLACE_IN_MESSAGE = re.compile(r",? line \d+, column \d+$")
_REMEDIES = {
    "EntityRef": "write an ampersand as &amp;",
    "Entity '": "type the character itself; XML knows only &amp; &lt; &gt; &quot; and &apos;",
    "AttValue": 'put the value in straight quotes, as in x="10"',
    "XML declaration allowed only": "remove what stands before <?xml",
}


def parse_elements(text: str, file: str) -> "_Element":
    """Return the root element, without comments and instructions. A DOCTYPE is passed over."""
    # Imported here so that a Tiled map in JSON does not wait for it.
    from lxml import etree

    _refuse_entities(text, file)
    parser = etree.XMLParser(
        encoding="utf-8",
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        # A large tile layer is one text node, beyond the parser's usual 10 MB.
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,
    )
    # libxml2 counts only line feeds as lines.
    data = text.replace("\r\n", "\n").replace("\r", "\n").encode(errors="surrogatepass")
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise _malformed(file, *error.position, error.msg) from None
    for entry in parser.error_log:
        # With a DOCTYPE this is a mere warning, and the reference would vanish.
        if entry.type_name == "WAR_UNDECLARED_ENTITY":
            raise _malformed(file, entry.line, entry.column, entry.message)
    return root


def _refuse_entities(text: str, file: str) -> None:
    # Before parsing, because the parser expands entities in attributes whatever it is told.
    if (offset := text.find("<!ENTITY")) >= 0:
        remedy = "remove the declaration, and write its value where it is used"
        raise LevelError(Locator(text, file)(offset), "XML entities are not allowed", remedy)


def _malformed(file: str, line: int, column: int, cause: str) -> LevelError:
    remedy = next((fix for sign, fix in _REMEDIES.items() if sign in cause), "correct the markup")
    cause = " ".join(_PLACE_IN_MESSAGE.sub("", cause).split())[:200]
    location = Location(file, max(line, 1), max(column, 1))
    return LevelError(location, f"not well-formed XML: {cause}", remedy)
