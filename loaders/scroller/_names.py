"""Names that a level declares, and the places that use them."""

from collections.abc import Mapping

from loaders._errors import LevelError, quoted, suggest
from loaders._limits import check_limit
from loaders.scroller._syntax import Node

MAX_DECLARATIONS = 5_000

_DECLARING_TAGS = ("texture", "song", "effect", "character", "dialogue")
# The tag that must have declared an attribute's value: on any element, and on particular ones.
_USES = {"image": "texture", "type": "character", "song": "song", "effect": "effect"}
_USES_OF_NAME = {"tile": "texture", "slide": "texture", "boss": "character"}


def check_names(level: Node) -> None:
    """Refuse a name that is declared twice, or used and never declared."""
    declared = _declarations(level)
    for node in level.walk():
        for attribute, name in node.values.items():
            tag = _USES_OF_NAME.get(node.tag) if attribute == "name" else _USES.get(attribute)
            if tag and name is not None and name not in declared[tag]:
                message = f"no <{tag}> is named {quoted(name)}"
                raise LevelError(node.location, message, _remedy(name, tag, declared[tag]))


def characters_of(level: Node) -> dict[str, Node]:
    """Map the name of each character to its element."""
    return {node["name"]: node for node in level.all("characters", "character")}


def character_name(fighter: Node) -> str:
    """Return the character that a `<player>`, an `<enemy>` or a `<boss>` is."""
    return str(fighter["name" if fighter.tag == "boss" else "type"])


def _declarations(level: Node) -> dict[str, dict[str, Node]]:
    declared: dict[str, dict[str, Node]] = {tag: {} for tag in _DECLARING_TAGS}
    for node in level.walk():
        if (names := declared.get(node.tag)) is not None:
            first = names.setdefault(node["name"], node)
            check_limit(len(names), MAX_DECLARATIONS, f"<{node.tag}> elements", node.location)
            if first is not node:
                place = f"the <{node.tag}> of line {first.location.line}"
                message = f"{place} is named {quoted(node['name'])} already"
                raise LevelError(node.location, message, "rename or remove one")
    return declared


def _remedy(name: str, tag: str, declared: Mapping[str, Node]) -> str:
    # A list of all the names could run to thousands.
    nearest = suggest(name, declared)
    return nearest if nearest.endswith("?") else f"declare it with a <{tag}> element"
