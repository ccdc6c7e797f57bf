"""Tiled's files, in JSON or XML, as records, and the files that a map names."""

import os
import posixpath
import re
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from loaders._encodings import check_items, parse_elements
from loaders._errors import MAX_ENTITIES, LevelError, Location, check_limit, quoted
from loaders._files import Locator, check_characters, decode
from loaders._tilemap.records import (
    MAX_CHUNKS,
    MAX_DEPTH,
    MAX_ELEMENTS,
    MAX_FILE_BYTES,
    Budget,
    Record,
    make_record,
    parse_records,
    path_within,
    read_named,
)

if TYPE_CHECKING:
    from lxml.etree import _Element

_KEY_OF_FILE_TYPE = {"map": "layers", "template": "object", "tileset": "tilewidth"}


def file_type(root: Record) -> str | None:
    """Tell a "map", a "template" and a "tileset" apart. Old JSON files do not say."""
    if "type" in root:
        return next((name for name in _KEY_OF_FILE_TYPE if root["type"] == name), None)
    return next((name for name, key in _KEY_OF_FILE_TYPE.items() if key in root), None)


_LIST_OF_CELLS = re.compile(r'("data"\s*+:\s*+)\[(\s*+[0-9][0-9,\s]*+)\]', re.ASCII)


def parse_json(text: str, file: str) -> Record:
    """Parse a map, a tileset or a template."""
    check_characters(text, file, "{", MAX_ELEMENTS, "JSON objects")
    # Turn each list of cells into a string of the same length, which numpy reads much faster as
    # CSV.
    text = _LIST_OF_CELLS.sub(r'\1"\2"', text)
    check_items(text, file, ("objects",), MAX_ENTITIES)
    check_items(text, file, ("chunks",), MAX_CHUNKS)
    return parse_records(text, file, "a Tiled file")


_SPACE_BEFORE_DECLARATION = re.compile(r"\A(\s++)(<\?xml[^>]*+>)")
_LAYER_TAGS = ("layer", "objectgroup", "imagelayer", "group")
# The JSON key for each pair of parent and child tags. Unknown tags are skipped, as Tiled asks.
_LIST_KEYS = {
    **{(parent, tag): "layers" for parent in ("map", "group") for tag in _LAYER_TAGS},
    ("map", "tileset"): "tilesets",
    ("tileset", "tile"): "tiles",
    ("objectgroup", "object"): "objects",
    ("animation", "frame"): "animation",
    ("properties", "property"): "properties",
    ("property", "item"): "value",
    ("item", "item"): "value",
}
_IMAGE_KEYS = (
    ("source", "image"),
    ("width", "imagewidth"),
    ("height", "imageheight"),
    ("trans", "transparentcolor"),
)
_SINGLE_CHILDREN = {
    ("template", "tileset"),
    ("template", "object"),
    ("tileset", "tileoffset"),
    ("tile", "objectgroup"),
}


def parse_xml(text: str, file: str) -> Record:
    """Parse a map, a tileset or a template."""
    check_characters(text, file, "<", MAX_ELEMENTS, "XML tags")
    _refuse_excess_tags(text, file)
    root = parse_elements(_SPACE_BEFORE_DECLARATION.sub(r"\2\1", text), file)
    record = _record(root, file, 0)
    record["type"] = root.tag
    return record


def _refuse_excess_tags(text: str, file: str) -> None:
    """Count ahead of the map's budget, since making the records that it counts takes seconds."""
    for tag, limit in (("chunk", MAX_CHUNKS), ("object", MAX_ENTITIES)):
        if text.count(f"<{tag}") > limit:
            found = re.finditer(rf"<!--.*?(?:-->|\Z)|<({tag})[\s/>]", text, re.DOTALL)
            starts = (match.start() for match in found if match[1])
            for offset in islice(starts, limit, limit + 1):
                check_limit(limit + 1, limit, f"{tag}s", Locator(text, file)(offset))


def _record(element: "_Element", file: str, depth: int) -> Record:
    record = _attributes(element, file)
    # Each level of nested class properties takes two elements, so XML may nest deeper than
    # MAX_DEPTH.
    if depth > 3 * MAX_DEPTH:
        raise LevelError(record.location, "elements are nested too deep", "flatten them")
    lists: dict[str, list[Record]] = {}
    for child in element:
        tags = str(element.tag), str(child.tag)
        if tags in _LIST_KEYS:
            lists.setdefault(_LIST_KEYS[tags], []).append(_record(child, file, depth + 1))
        elif tags in _SINGLE_CHILDREN:
            record[tags[1]] = _record(child, file, depth + 1)
        else:
            record.update(_values_for_parent(child, file, depth + 1))
    record.update(lists)
    if element.tag in _LAYER_TAGS:
        record["type"] = "tilelayer" if element.tag == "layer" else element.tag
    elif element.tag in ("property", "item") and element.text and not len(element):
        record.setdefault("value", element.text)
    return record


def _attributes(element: "_Element", file: str) -> Record:
    return make_record(dict(element.items()), Location(file, element.sourceline or 1))


def _values_for_parent(element: "_Element", file: str, depth: int) -> dict[str, Any]:
    """Return what JSON would keep in the parent's own object."""
    match element.tag:
        case "properties" | "animation" as key:
            return {key: _record(element, file, depth).records(key)}
        case "image":
            return {key: element.get(name) for name, key in _IMAGE_KEYS if name in element.attrib}
        case "data":
            return _layer_data(element, file)
        case "ellipse" | "capsule" | "point" as form:
            return {form: True}
        case "polygon" | "polyline" as form:
            return {form: element.get("points", "")}
        case "text":
            return {"text": make_record({"text": element.text or ""}, Location(file))}
    return {}


def _layer_data(element: "_Element", file: str) -> dict[str, Any]:
    values: dict[str, Any] = {name: element.get(name, "") for name in ("encoding", "compression")}
    chunks = []
    for child in element.iterchildren("chunk"):
        chunks.append(_attributes(child, file))
        chunks[-1]["data"] = _cell_text(child)
    return values | ({"chunks": chunks} if chunks else {"data": _cell_text(element)})


def _cell_text(element: "_Element") -> str:
    """Return the encoded cells, with a run of `tile` elements respelt as CSV."""
    listed = ",".join(tile.get("gid", "0") for tile in element.iterchildren("tile"))
    return listed or element.text or ""


class Externals:
    """Reads each file once, so that two references to it give the very same record."""

    def __init__(self, map_path: Path, budget: Budget) -> None:
        self._folder = map_path.parent
        self._budget = budget
        self._roots: dict[str, Record] = {}
        self._roots_by_name: dict[str, Record] = {}
        self._folders: dict[str, str] = {}

    def path_from_map(self, referrer: Record, key: str) -> str:
        """Respell a path that any of the files gives, to start from the map's folder."""
        return path_within(self.folder_of(referrer), referrer.text(key))

    def folder_of(self, record: Record) -> str:
        """Return the way from the map's folder to that of a record's file."""
        return self._folders.get(record.location.file, "")

    def read(self, referrer: Record, key: str, wanted: str) -> Record:
        """Read the "tileset" or "template" that `referrer[key]` names."""
        name = self.path_from_map(referrer, key)
        if name not in self._roots_by_name:
            self._roots_by_name[name] = self._root(name, wanted, referrer.location)
        if file_type(self._roots_by_name[name]) != wanted:
            raise LevelError(referrer.location, f"{quoted(name)} is not a {wanted}")
        return self._roots_by_name[name]

    def _root(self, name: str, wanted: str, origin: Location) -> Record:
        path = self._folder / name
        data = read_named(self._folder, name, wanted, origin, MAX_FILE_BYTES + 1)
        self._budget.external_bytes.spend(len(data), origin)
        identity = os.path.realpath(path)
        if identity not in self._roots:
            self._roots[identity] = _parse(data, path, wanted)
            self._folders[str(path)] = posixpath.dirname(name)
        return self._roots[identity]


def _parse(data: bytes, path: Path, wanted: str) -> Record:
    # A map can name any file. The parser's message could quote a private one, so it is replaced.
    cause = "it is not UTF-8"
    try:
        text = decode(data, path)
        # Tell XML from JSON by the content, because these files have many different extensions.
        is_xml = text.lstrip().startswith("<")
        cause = f"its {'XML' if is_xml else 'JSON'} is not valid, or not allowed, here"
        return (parse_xml if is_xml else parse_json)(text, str(path))
    except LevelError as error:
        message = f"cannot read this as a {wanted}: {cause}"
        raise LevelError(error.location, message, "save it again from Tiled") from None
