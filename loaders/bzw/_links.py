"""Which faces of teleporters lead to which."""

import fnmatch
import re
from collections.abc import Iterable, Sequence

from loaders._errors import quoted
from loaders._limits import check_limit
from loaders.bzw._block import Block
from loaders.bzw._limits import MAX_LINK_PATTERNS, MAX_LINKED_PAIRS
from loaders.bzw._report import Report

_SIDES = "fb"
_NUMBER = re.compile(r"[0-9]+")


def resolve_links(
    names: Sequence[str], links: Iterable[Block], report: Report
) -> list[dict[str, list[list[int | str]]]]:
    """Return the exits of each teleporter's two faces. Face 2n is the front of teleporter n."""
    finder = _Finder([f"{name}:{side}" for name in names for side in _SIDES], report)
    exits: list[dict[int, None]] = [{} for _ in range(2 * len(names))]
    pairs = 0
    for link in links:
        sources, targets = finder.faces(link, "from"), finder.faces(link, "to")
        pairs += len(sources) * len(targets)
        check_limit(pairs, MAX_LINKED_PAIRS, "linked pairs of faces", link.location)
        for source in sources:
            exits[source].update(dict.fromkeys(targets))
    spelt: list[list[list[int | str]]] = [
        [[target // 2, _SIDES[target % 2]] for target in targets or [face ^ 1]]
        for face, targets in enumerate(exits)
    ]
    return [{"f": front, "b": back} for front, back in zip(spelt[::2], spelt[1::2], strict=True)]


class _Finder:
    def __init__(self, face_names: list[str], report: Report) -> None:
        self._names, self._report = face_names, report
        self._patterns = 0
        self._found: dict[str, list[int]] = {}
        for face, name in enumerate(face_names):
            if "*" not in name and "?" not in name:
                self._found.setdefault(name, []).append(face)

    def faces(self, link: Block, key: str) -> list[int]:
        if key not in link.latest:
            self._report.warn(link.location, f"this link has no {key!r}, and is skipped")
            return []
        word = link.value(key, "")
        pattern = _pattern(word)
        if pattern not in self._found and ("*" in pattern or "?" in pattern):
            self._patterns += 1
            check_limit(self._patterns, MAX_LINK_PATTERNS, "link patterns", link.location)
            # Brackets are ordinary characters here.
            match = re.compile(fnmatch.translate(pattern.replace("[", "[[]"))).match
            self._found[pattern] = [face for face, name in enumerate(self._names) if match(name)]
        faces = self._found.get(pattern, [])
        if not faces:
            hint = "a face is 'name:f' or 'name:b'"
            if _NUMBER.match(word):
                hint = "a number reaches only a teleporter that has no name and is in no group"
            message = f"{quoted(word)} matches no teleporter, so the link is skipped: {hint}"
            self._report.warn(link.locate(link.latest[key]), message)
        return faces


def _pattern(word: str) -> str:
    if digits := _NUMBER.match(word):
        teleporter, side = divmod(int(digits[0][:12]), 2)
        return f"/t{teleporter}:{_SIDES[side]}"
    word = word.removeprefix(":")
    return word[:-1] + word[-1].lower() if word.endswith(("F", "B")) else word
