"""The XML parser, set up to keep lines and to read nothing but the text that it is given."""

import re
from typing import TYPE_CHECKING

from loaders._errors import LevelError, Location
from loaders._text import Locator

if TYPE_CHECKING:
    from lxml.etree import _Element

_SPACE_BEFORE_DECLARATION = re.compile(r"\A(\s++)(<\?xml[^>]*+>)")


def parse_elements(text: str, file: str) -> "_Element":
    """Return the root element. A DOCTYPE, which old maps have, is passed over."""
    # Imported here so that other formats do not pay for it at start-up.
    from lxml import etree

    # Before parsing, because the parser expands entities in attributes whatever it is told.
    if (offset := text.find("<!ENTITY")) >= 0:
        remedy = "remove the declaration, and write its value where it is used"
        raise LevelError(Locator(text, file)(offset), "XML entities are not allowed", remedy)
    parser = etree.XMLParser(
        encoding="utf-8",
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        # A large layer is one text node, beyond the parser's usual 10 MB.
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        root = etree.fromstring(_tidied(text).encode(errors="surrogatepass"), parser)
    except etree.XMLSyntaxError as error:
        cause = re.sub(r",? line \d+, column \d+$", "", error.msg)
        raise _invalid(file, *error.position, cause) from None
    for entry in parser.error_log:
        # With a DOCTYPE this is a mere warning, and the reference would vanish.
        if entry.type_name == "WAR_UNDECLARED_ENTITY":
            raise _invalid(file, entry.line, entry.column, entry.message)
    return root


def _tidied(text: str) -> str:
    """Make every line end one that the parser counts, and put the declaration first."""
    return _SPACE_BEFORE_DECLARATION.sub(r"\2\1", text.replace("\r\n", "\n").replace("\r", "\n"))


def _invalid(file: str, line: int, column: int, cause: str) -> LevelError:
    location = Location(file, max(line, 1), max(column, 1))
    return LevelError(location, f"not valid XML: {' '.join(cause.split())[:120]}")
