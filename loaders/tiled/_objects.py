"""Objects, with their templates filled in."""

from typing import NamedTuple

from loaders._errors import Location
from loaders.tiled._externals import Externals
from loaders.tiled._figures import Figure, read_figure
from loaders.tiled._labels import Label, read_label
from loaders.tiled._limits import Budget
from loaders.tiled._record import Record

MAX_GID = 2**32 - 1


class MapObject(NamedTuple):
    """An object of a layer, or a collision shape of a tile."""

    label: Label
    figure: Figure
    location: Location
    id: int = 0
    visible: bool = True
    text: str | None = None
    gid: int = 0
    # The template's reference to a tileset, if `gid` is in the template's numbering.
    numbering: Record | None = None


_BLANK = MapObject(Label(), Figure(), Location(""))


class ObjectReader:
    """Reads the objects of one map and of its tilesets."""

    def __init__(self, externals: Externals, budget: Budget) -> None:
        self._externals = externals
        self._budget = budget
        self._templates: dict[str, MapObject] = {}

    def read(self, group: Record) -> tuple[MapObject, ...]:
        """Read the objects of a layer, or of a tile's collision group."""
        records = group.records("objects")
        self._budget.objects.spend(len(records), group.location)
        return tuple(map(self._read_one, records))

    def _read_one(self, record: Record) -> MapObject:
        template = self._template(record) if record.text("template") else _BLANK
        self._budget.properties.spend(len(template.label.properties), record.location)
        return _object(record, template)

    def _template(self, referrer: Record) -> MapObject:
        root = self._externals.read(referrer, "template", "template")
        if root.location.file not in self._templates:
            template = _object(root.record("object"), _BLANK)
            numbering = root.record("tileset") if template.gid else None
            self._templates[root.location.file] = template._replace(numbering=numbering)
        return self._templates[root.location.file]


def _object(record: Record, template: MapObject) -> MapObject:
    return MapObject(
        read_label(record, type_is_class=True).over(template.label),
        read_figure(record, template.figure),
        record.location,
        record.integer("id", 0, MAX_GID, 0),
        record.flag("visible", template.visible),
        record.record("text").text("text") if "text" in record else template.text,
        record.integer("gid", 0, MAX_GID, template.gid),
        None if "gid" in record else template.numbering,
    )
