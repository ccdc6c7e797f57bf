"""Tiled's XML, rearranged into the records that its JSON would give."""

import re
from typing import TYPE_CHECKING, Any

from loaders._errors import LevelError, Location
from loaders._limits import MAX_ENTITIES, check_limit
from loaders._xml import parse_elements
from loaders.tiled._limits import MAX_CHUNKS, MAX_DEPTH, MAX_ELEMENTS
from loaders.tiled._record import Record, make_record

if TYPE_CHECKING:
    from lxml.etree import _Element

_SPACE_BEFORE_DECLARATION = re.compile(r"\A(\s++)(<\?xml[^>]*+>)")
_LAYER_TAGS = ("layer", "objectgroup", "imagelayer", "group")
# By the tags of the parent and the child. Tiled asks readers to pass over what they do not know.
_LIST_KEYS = {
    **{(parent, tag): "layers" for parent in ("map", "group") for tag in _LAYER_TAGS},
    ("map", "tileset"): "tilesets",
    ("tileset", "tile"): "tiles",
    ("objectgroup", "object"): "objects",
    ("properties", "property"): "properties",
    ("property", "item"): "value",
    ("item", "item"): "value",
}
_SINGLE_CHILDREN = {
    ("template", "tileset"),
    ("template", "object"),
    ("tileset", "tileoffset"),
    ("tile", "objectgroup"),
}


def parse_xml(text: str, file: str) -> Record:
    """Parse a map, a tileset or a template."""
    check_limit(text.count("<"), MAX_ELEMENTS, "XML tags", Location(file))
    root = parse_elements(_SPACE_BEFORE_DECLARATION.sub(r"\2\1", text), file)
    _refuse_crowds(root, file)
    record = _record(root, file, 0)
    record["type"] = root.tag
    return record


def _refuse_crowds(root: "_Element", file: str) -> None:
    """Count what the map's budget will count again: making the records first takes seconds."""
    for tag, limit in (("chunk", MAX_CHUNKS), ("object", MAX_ENTITIES)):
        check_limit(sum(1 for _ in root.iter(tag)), limit, f"{tag}s", Location(file))


def _record(element: "_Element", file: str, depth: int) -> Record:
    record = _attributes(element, file)
    # A level of class properties takes two elements.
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
        case "properties":
            return {"properties": _record(element, file, depth).records("properties")}
        case "image":
            keys = {"source": "image", "width": "imagewidth", "height": "imageheight"}
            return {keys[name]: value for name, value in element.items() if name in keys}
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
