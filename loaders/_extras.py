"""What an editor's map holds beyond what the first release kept, none of which moves a body.

It is for renderers and for people, or else is part of a world's state, as the rates are. Snapshots
and stored levels know their map without it, so they outlive a loader that learns to keep more. Any
further key of that sort belongs here.
"""

from collections.abc import Collection, Mapping
from typing import Any

EDITOR_FORMATS = ("tiled", "ldtk")

_IN_PROPERTIES = frozenset(
    ("opacity", "tint", "parallax", "picture", "rotation", "draw_y", "repeat", "trans", "points")
)
_IN_METADATA = ("rates", "meaning", "parallax_origin", "render_order", "world_position")
_IN_TILESETS = ("tiles", "trans", "fits_grid", "keeps_aspect")


def _without(values: Mapping[str, Any], keys: Collection[str]) -> dict[str, Any]:
    kept = {key: value for key, value in values.items() if key not in keys}
    # Custom properties count as the file gives them, before their class's defaults are added.
    if "as_written" in kept:
        kept["properties"] = kept.pop("as_written")
    return kept


def properties_without_extras(properties: Mapping[str, Any]) -> dict[str, Any]:
    kept = _without(properties, _IN_PROPERTIES)
    # The loader leaves out an entity's empty custom properties, although not a map's.
    if properties.get("as_written") == {}:
        del kept["properties"]
    return kept


def metadata_without_extras(metadata: Mapping[str, Any]) -> dict[str, Any]:
    kept = _without(metadata, _IN_METADATA)
    # Level JSON may put anything under this key.
    if isinstance(tilesets := kept.get("tilesets"), list):
        kept["tilesets"] = [
            _without(each, _IN_TILESETS) if isinstance(each, dict) else each for each in tilesets
        ]
    return kept
