"""The XML level document."""

from collections.abc import Mapping
from typing import Any

from loaders._document import Document
from loaders._level import Level
from loaders.scroller._assets import assets_of, relative_path
from loaders.scroller._entities import build_level
from loaders.scroller._names import check_names
from loaders.scroller._places import check_places
from loaders.scroller._syntax import parse


class ScrollerDocument(Document):
    """A side-scroller level in Centitick's own XML dialect. Assets lie in the folder of `path`."""

    format = "scroller"

    def _parse(self, text: str) -> None:
        level = parse(text, str(self.path))
        check_names(level)
        check_places(level)
        for asset in assets_of(level):
            relative_path(asset)
        self._root = level

    def _build(self, options: Mapping[str, Any]) -> Level:
        return build_level(self._root, self.path.parent)
