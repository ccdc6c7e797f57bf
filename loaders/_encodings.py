"""JSON, XML and compressed base64, read within limits and with messages that give a place."""

import base64
import json
import re
import sys
import zlib
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any

from loaders._errors import LevelError, Location, check_limit
from loaders._files import Locator, check_characters

if TYPE_CHECKING:
    from lxml.etree import _Element

MAX_DEPTH = 64
TOO_DEEP = f"lists and objects are nested more than {MAX_DEPTH} deep"
TOO_LONG = "an integer must fit in 64 bits"
MAX_PUNCTUATION = 10_000_000
# The last quote is optional, or an unclosed string would be scanned again from each quote in it.
STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?'

_TOKENS_NEAR_THE_START = 100_000
_COLON = re.compile(r"\s*:")
_STRING_BRACKET_OR_LONG_INTEGER = re.compile(
    STRING + r"|(?P<open>[\[{])|(?P<close>[\]}])|(?P<long>[0-9]{100})"
)
_REMEDY_BY_CHARACTER = {
    **dict.fromkeys("'\u2018\u2019\u201c\u201d\u201e", 'use straight double quotes (")'),
    **dict.fromkeys("/#", "JSON has no comments, so delete this one"),
    **dict.fromkeys(",]}", "look for a comma too many, or a missing value or bracket"),
    **dict.fromkeys("\xa0\u200b\ufeff", "delete the invisible character here"),
    "`": "remove the backticks",
    "": "the file ends too early",
}


def decode_json(text: str, file: str, decoder: json.JSONDecoder) -> Any:
    """Return the text's value, or raise a LevelError that says where it is wrong."""
    _check_punctuation(text, file)
    try:
        return decoder.decode(text)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        message = f"not valid JSON: {cause[0].lower()}{cause[1:]}"
        remedy = _REMEDY_BY_CHARACTER.get(text[error.pos : error.pos + 1])
        raise LevelError(Locator(text, file)(error.pos), message, remedy) from None
    except (RecursionError, ValueError):
        offset, message = _first_excess(text)
        raise LevelError(Locator(text, file)(offset), message) from None


def check_items(
    text: str, file: str, keys: tuple[str, ...], limit: int, free_keys: tuple[str, ...] = ()
) -> None:
    """Refuse the object that takes the lists under `keys` past a limit, without parsing the text.

    Parsing that many objects would take seconds. What stands under `free_keys` is not counted.
    """
    if text.count("{") <= limit or not any(f'"{key}"' in text for key in keys):
        return
    _check_punctuation(text, file)
    count = 0
    # For each open list, its key. Inside a free value, everything has that value's key.
    open_keys: list[str | None] = [None]
    for token in _bracket_pattern().finditer(text):
        key, whole_object, bracket = token.groups()
        if open_keys[-1] in keys and (whole_object or bracket == "{"):
            count += 1
            if count > limit:
                location = Locator(text, file)(token.start(2 if whole_object else 3))
                check_limit(count, limit, keys[0], location)
        if bracket in ("[", "{"):
            if open_keys[-1] in free_keys:
                key = open_keys[-1]
            open_keys.append(key if bracket == "[" or key in free_keys else None)
        elif bracket and len(open_keys) > 1:
            open_keys.pop()


@cache
def _bracket_pattern() -> re.Pattern[str]:
    """Match up to the next bracket, with its key.

    A shallow object without a list of objects is taken whole, which spares most steps in Python.
    """
    gap = r'[^"{}\[\]]*+'
    contents = f"{gap}(?:{STRING}{gap})*+"
    for _ in range(3):
        contents = rf"{gap}(?:(?:{STRING}|(?:\{{|\[(?!\s*+\{{)){contents}[}}\]]){gap})*+"
    key = r'"([a-z]++)"\s*+:\s*+(?=[{\[])'
    skipped = rf'{gap}(?:(?!"[a-z]++"\s*+:\s*+[{{\[]){STRING}{gap})*+'
    return re.compile(rf"{skipped}(?:{key})?(?:(\{{{contents}\}})|([{{}}\[\]])|\Z)")


def _check_punctuation(text: str, file: str) -> None:
    # A value takes far more memory than its text, so the size of the file alone is no bound.
    check_characters(text, file, ",[{", MAX_PUNCTUATION, "commas and opening brackets")


def top_level_keys(text: str) -> Iterator[str]:
    """Yield the outermost object's keys near the start of a text that may not be valid JSON."""
    depth = 0
    for token in islice(_STRING_BRACKET_OR_LONG_INTEGER.finditer(text), _TOKENS_NEAR_THE_START):
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        if depth == 1 and not token.lastgroup and _COLON.match(text, token.end()):
            yield token.group()[1:-1]


def _first_excess(text: str) -> tuple[int, str]:
    """Find the nesting or the integer at which the parser gave up without saying where."""
    depth = 0
    for token in _STRING_BRACKET_OR_LONG_INTEGER.finditer(text):
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        if depth > MAX_DEPTH:
            return token.start(), TOO_DEEP
        if token.lastgroup == "long":
            return token.start(), TOO_LONG
    return 0, TOO_DEEP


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


COMPRESSIONS = ("zlib", "gzip", "zstd")

_GZIP_HEADER = 16


def pack(data: bytes) -> str:
    """Compress with zlib, and write as base64."""
    return base64.b64encode(zlib.compress(data)).decode()


def unpack(text: str, compression: str, size: int) -> bytes:
    """Return exactly `size` bytes, or raise ValueError. An empty `compression` means none."""
    try:
        data = base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        raise ValueError("the cells are not valid base64") from None
    whole = True
    if compression:
        # Ask for one byte more than expected, to notice data that is too long without unpacking it
        # all.
        data, whole = _decompress(data, compression, size + 1)
    if len(data) > size:
        raise ValueError(f"the cells hold more than the {size:,} bytes of their width and height")
    if not whole:
        raise ValueError(f"the cells are not valid {compression} data")
    if len(data) < size:
        raise ValueError(f"the cells hold {len(data):,} bytes, but their size calls for {size:,}")
    return data


def _decompress(data: bytes, compression: str, most: int) -> tuple[bytes, bool]:
    """Return up to `most` bytes, and whether the stream came to its proper end."""
    if compression == "zstd":
        return _decompress_zstd(data, most)
    stream = zlib.decompressobj(zlib.MAX_WBITS + _GZIP_HEADER * (compression == "gzip"))
    try:
        return stream.decompress(data, most), stream.eof
    except zlib.error:
        return b"", False


def _decompress_zstd(data: bytes, most: int) -> tuple[bytes, bool]:
    # Imported here so that other files do not pay for it at start-up.
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    stream = zstd.ZstdDecompressor()
    try:
        return stream.decompress(data, most), stream.eof
    except zstd.ZstdError:
        return b"", False
