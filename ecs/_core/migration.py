"""Fitting a snapshot to a later version of its game: other components, and other scenery.

It all works on the stored form, so the result passes the same checks as any snapshot, and a refusal
leaves the world as it was.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs._core.rereading import fit_reread_map
from ecs._core.scenery import fit_scenery
from ecs._core.setting import Setting
from ecs._core.snapshot_arrays import declared_classes, require
from ecs._core.snapshot_bytes import CHANGES, Stored
from ecs._data.component import Component, Member, Resource
from ecs._data.errors import SnapshotError
from ecs._tick.storage import ALL_FLAGS, FEATURES, FLAGS

# Is given a class's name and its fields as they were saved. See `World.restore`.
Upgrade = Callable[[str, dict[str, Any]], Component | Iterable[Component] | None]

_IDENTITY = re.compile(r"(?:resource )?([\w.]+)\((.*)\)")
_LABEL = re.compile(r"(\w+)((?:\[\d{1,8}\])*)")


@dataclass(frozen=True)
class Migration:
    """What `restore` did to make a snapshot fit. It is false if that was nothing."""

    changes: tuple[str, ...]
    """A sentence for each thing that was filled in, dropped or replaced."""

    def __bool__(self) -> bool:
        return bool(self.changes)

    def __str__(self) -> str:
        return "\n".join(self.changes) or "nothing had to change"


def _parse(identity: str) -> tuple[str, dict[str, tuple[int, ...]]]:
    """Return a class's name, and the shape of each of its fields."""
    whole = _IDENTITY.fullmatch(identity)
    require(whole is not None, "the name of a component")
    assert whole
    labels = _LABEL.findall(whole[2])
    return whole[1], {name: tuple(map(int, re.findall(r"\d+", sides))) for name, sides in labels}


def _split(words: NDArray[Any], shapes: dict[str, tuple[int, ...]]) -> Iterator[tuple[str, Any]]:
    for name, shape in shapes.items():
        size = int(np.prod(shape))
        yield name, words[:size].reshape(shape).copy() if shape else int(words[0])
        words = words[size:]


class _Migrator:
    def __init__(self, stored: Stored, known: Sequence[Any], upgrade: Upgrade | None) -> None:
        self._stored, self._known, self._upgrade = stored, known, upgrade
        self._used, self._arrays = stored.scalars["used"], dict(stored.arrays)
        self._components: dict[str, None] = {}
        self._resources: list[str] = []
        self.changes: dict[str, None] = {}

    def migrated(self) -> Stored:
        require(
            self._arrays.get("generation", np.zeros(0)).shape == (self._used,),
            "the number of slots",
        )
        old = {identity: self._take(identity) for identity in self._stored.components}
        changed = []
        for identity, (holders, words) in old.items():
            successor = self._successor(identity, Component)
            is_same = successor and successor._identity == identity
            if is_same and (self._upgrade is None or successor in FEATURES):
                self._put(identity, holders, words[:, holders])
            else:
                changed.append(identity)
        # Last, since an upgrade may give an entity a component that others have kept.
        for identity in changed:
            self._convert(identity, *old[identity])
        for identity in self._stored.resources:
            self._convert_resource(identity)
        lists = {"components": list(self._components), "resources": self._resources}
        return self._stored._replace(arrays=self._arrays, **lists)  # type: ignore[arg-type]

    def _note(self, change: str) -> None:
        self.changes[change] = None

    def _successor(self, identity: str, base: type) -> Any:
        """Return the class of that name: the world's own, or the same one, or else the latest."""
        name = _parse(identity)[0]
        own, others = (
            [
                each
                for each in classes
                if issubclass(each, base) and _parse(each._identity)[0] == name
            ]
            for classes in (self._known, declared_classes(base))
        )
        same = [each for each in others if each._identity == identity]
        # A shipped game's `Coin` is no new version of a user's.
        users = [each for each in others if not each.__module__.startswith("ecs.")]
        return next(iter([*own, *same, *users]), None)

    def _take(self, identity: str) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return the slots that have a component, and all slots' fields."""
        width = sum(int(np.prod(shape)) for shape in _parse(identity)[1].values())
        has = self._arrays.pop(identity, np.zeros(self._used))
        words = self._arrays.pop(f"{identity} fields", np.broadcast_to(0, (width, self._used)))
        require(
            has.shape == (self._used,) and words.shape == (width, self._used), "an array's shape"
        )
        return np.flatnonzero(has), words

    def _put(self, identity: str, slots: Any, words: Any) -> None:
        if identity not in self._components:
            self._components[identity] = None
            self._arrays[identity] = np.zeros(self._used, np.uint8)
            self._arrays[f"{identity} fields"] = np.zeros((len(words), self._used), np.int64)
        self._arrays[identity][slots], self._arrays[f"{identity} fields"][:, slots] = 1, words

    def _convert(self, identity: str, holders: NDArray[np.int64], words: NDArray[np.int64]) -> None:
        (name, shapes), successor = _parse(identity), self._successor(identity, Component)
        for slot in holders.tolist():
            fields = {
                key: tuple(each.tolist()) if np.ndim(each) else each
                for key, each in _split(words[:, slot], shapes)
            }
            given = self._upgraded(name, fields)
            if given is None and successor is None:
                self._note(f"dropped {name}, which is no longer declared")
            elif given is None:
                given = [
                    self._built(successor, self._fitted(successor, fields, successor._defaults))
                ]
            for component in [given] if isinstance(given, Component) else given or ():
                self._give(slot, component)

    def _upgraded(self, name: str, fields: dict[str, Any]) -> Any:
        if self._upgrade is None:
            return None
        before = {key: np.copy(value) for key, value in fields.items()}
        given = self._upgrade(name, fields)
        same = before.keys() == fields.keys() and all(
            np.array_equal(before[key], fields[key]) for key in before
        )
        if given is not None or not same:
            self._note(f"upgraded {name} with the given function")
        return given

    def _give(self, slot: int, component: Any) -> None:
        if (
            not isinstance(component, Component)
            or type(component) in FLAGS
            or any(map(np.ndim, component))
        ):
            raise TypeError(
                f"migrate must return None or components of your own, not {component!r:.60}"
            )
        self._put(component._identity, slot, np.array(component, np.int64))
        if flag := FEATURES.get(type(component), 0) & ALL_FLAGS:
            self._arrays["flags"] = self._arrays["flags"].copy()
            self._arrays["flags"][slot] |= flag

    def _built(self, component: type[Component], fields: dict[str, Any]) -> Component:
        try:
            return component(**fields)
        except (TypeError, ValueError) as error:
            raise _refusal(str(error)) from None

    def _fitted(
        self, owner: Any, fields: dict[str, Any], defaults: dict[str, Any]
    ) -> dict[str, Any]:
        for name in fields:
            if name not in owner._members:
                self._note(f"dropped {owner.__name__}.{name}")
        fitted = {}
        for name, member in owner._members.items():
            if name in fields:
                fitted[name] = self._resized(member, fields[name])
            elif name in defaults:
                fitted[name] = defaults[name]
                self._note(f"filled in {member.field.label} with {defaults[name]}")
            else:
                raise _refusal(f"{member.field.label} is new, and has no default")
        return fitted

    def _resized(self, member: Member, value: Any) -> Any:
        shape, label = np.shape(value), member.field.label
        if len(shape) != len(member.shape):
            raise _refusal(f"{label} had the shape {shape}, and now has {member.shape}")
        if shape == member.shape:
            return value
        self._note(f"resized {label} from {list(shape)} to {list(member.shape)}")
        items, common = (
            np.zeros(member.shape, np.int64),
            tuple(map(slice, map(min, shape, member.shape))),
        )
        items[common] = np.asarray(value)[common]
        return items

    def _convert_resource(self, identity: str) -> None:
        (name, shapes), successor = _parse(identity), self._successor(identity, Resource)
        words = self._arrays.pop(identity, np.zeros(0))
        require(
            words.shape == (sum(int(np.prod(each)) for each in shapes.values()),),
            "an array's shape",
        )
        fields = dict(_split(words, shapes))
        if self._upgraded(name, fields) is not None:
            raise TypeError(f"migrate must return None for the resource {name}; change its fields")
        if successor is None:
            self._note(f"dropped {name}, which is no longer declared")
            return
        members = successor._members
        fitted = self._fitted(
            successor, fields, {key: each.toggled for key, each in members.items()}
        )
        try:
            rows = [
                each.field.check(np.broadcast_to(fitted[key], each.shape).reshape(-1))
                for key, each in members.items()
            ]
        except (TypeError, ValueError) as error:
            raise _refusal(str(error)) from None
        self._resources.append(successor._identity)
        self._arrays[successor._identity] = np.concatenate(
            [np.zeros(0, np.int64), *rows], dtype=np.int64
        )


def _refusal(cause: str) -> SnapshotError:
    return SnapshotError(
        f"the snapshot cannot be migrated: {cause}; give migrate a function for it"
    )


def migrate(
    stored: Stored,
    known: Sequence[Any],
    upgrade: Upgrade | None,
    setting: Setting,
    frame: dict[str, int],
    as_loaded: Callable[[], Stored],
) -> tuple[Stored, Migration]:
    """`known` are the classes that the world uses, and `as_loaded` gives it as its level starts."""
    migrator = _Migrator(stored, known, upgrade)
    stored, changes = migrator.migrated(), list(migrator.changes)
    if stored.level != setting.fingerprint:
        if None in (stored.level, setting.fingerprint):
            raise SnapshotError("the snapshot cannot be migrated: only it or the world has a level")
        is_version_1 = not (stored.kinds or any(name.endswith(CHANGES) for name in stored.arrays))
        is_map = setting.level and setting.level.format == "tiled"
        fit = fit_reread_map if is_version_1 and is_map else fit_scenery
        stored = fit(stored, as_loaded(), setting, changes)
    for name, value in frame.items():
        if stored.scalars[name] != value:
            changes.append(
                f"took the world's {name} of {value}, in place of {stored.scalars[name]}"
            )
    return stored._replace(scalars=stored.scalars | frame), Migration(tuple(changes))
