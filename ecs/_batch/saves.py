"""Worlds saved from a batch, and bringing them or snapshots into one.

A save holds the batch's own rows, so that saving and loading only copy. Those mean nothing to a
batch that is laid out otherwise, nor to a later release. For either, and for a pickle, each world
is turned into plain data around a snapshot.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecs._batch.episodes import UNKNOWN_SEED, Episodes, beginning_of
from ecs._batch.history import Trail, flattened, trail_from
from ecs._batch.orders import (
    CLAIM_COUNT,
    FIRST_SEAT,
    HANDLE,
    OBSERVING,
    OWN_OUTCOME,
    OWN_SCORE,
    SEED,
    STEPS,
    STREAM,
    TEMPLATE,
    UNSCORED,
    Extent,
)
from ecs._batch.template import Layout
from ecs._batch.worlds import Worlds
from ecs._core.game import Game, name_of_game
from ecs._core.snapshot import Snapshot
from ecs._core.snapshot_arrays import lay_out
from ecs._core.store import Store
from ecs._core.world import World
from ecs._data.errors import SnapshotError
from ecs._data.table import CHUNK

_VERSION = 1
# What a pickle keeps of a seat. The rest follows from the world.
_KEPT_OF_SEAT = [HANDLE, OWN_OUTCOME, OBSERVING]

Plain = dict[str, Any]


class Source(NamedTuple):
    """The batch that a save is from, as far as that matters."""

    rules: Game
    game: dict[str, Any]  # What tells it from other games, in any process.
    extent: Extent
    meaning: tuple[Any, ...]  # Two batches with the same have the same records for a world.


def source_of(episodes: Episodes, keeps_history: bool) -> Source:
    rules, orders = episodes.rules, episodes.worlds.orders
    systems = *(rules.autopilot if episodes.autopilot else ()), *rules.systems
    functions = rules.setup, rules.start, *(each.function for each in systems)
    names = [getattr(each, "__name__", "") for each in functions if each]
    scalars = "score", "outcome", "playing", "player_code", "lasting", "respawns", "max_steps"
    meaning = (
        orders.room._replace(worlds=0),
        orders.array("parts").tobytes(),
        [getattr(orders, name) for name in scalars],
        (rules.parameters, rules.task and rules.task.counters, keeps_history),
    )
    return Source(rules, {"name": name_of_game(rules), "functions": names}, orders.room, meaning)


class Rows(NamedTuple):
    """Some worlds as a batch holds them."""

    layouts: tuple[Layout, ...]
    records: NDArray[np.int64]
    claims: NDArray[np.int32]
    chunks: NDArray[Any]
    trails: list[Trail] | None

    def picked(self, indices: NDArray[np.int64]) -> "Rows":
        records = self.records.take(indices, axis=0)
        used = records[:, CLAIM_COUNT].max(initial=0)
        trails = self.trails and [self.trails[index] for index in indices.tolist()]
        return Rows(
            self.layouts, records, self.claims[indices, :used], self.chunks[indices, :used], trails
        )


def rows_of(worlds: Worlds, trails: list[Trail] | None) -> Rows:
    """Return all of a batch's, and no copy."""
    return Rows(worlds.layouts, worlds.records, worlds.claims, worlds.chunks, trails)


def put(rows: Rows, into: Rows, targets: NDArray[np.int64]) -> None:
    """One row may serve all targets. Doing so again changes nothing more."""
    used = rows.claims.shape[1]
    into.records[targets] = rows.records
    into.claims[targets, :used], into.chunks[targets, :used] = rows.claims, rows.chunks
    if into.trails is not None and rows.trails:
        for index, target in enumerate(targets.tolist()):
            into.trails[target] = rows.trails[index % len(rows.trails)]


def indices_in(name: str, chosen: Any, count: int) -> NDArray[np.int64]:
    """Return the indices that a number, a row of numbers or of truths, a slice or None mean."""
    if chosen is None or isinstance(chosen, slice):
        return np.arange(count)[chosen or slice(None)]
    row = np.atleast_1d(chosen)
    if row.dtype == bool and row.shape == (count,):
        return np.flatnonzero(row)
    if row.ndim != 1 or (row.dtype.kind not in "iu" and row.size):
        raise TypeError(f"{name} must be indices or {count} booleans, not {chosen!r:.60}")
    if not row.size:
        return np.zeros(0, np.int64)
    least, most = int(row.min()), int(row.max())
    if least < -count or most >= count:
        raise IndexError(
            f"{name} has {most if most >= count else least}, but there are {count} worlds"
        )
    return row.astype(np.int64) % count if least < 0 else row.astype(np.int64)


class SavedWorlds:
    """Copies of some of a batch's worlds, with their observations, seeds and counts of steps.

    Indexing gives a save of fewer. It can be loaded any number of times, and pickled.
    """

    __slots__ = ("_content", "_game", "_source")

    _content: Rows | list[Plain]
    _game: dict[str, Any]
    _source: Source | None

    def __init__(self) -> None:
        raise TypeError("get SavedWorlds from batch.save(worlds)")

    @classmethod
    def _of(cls, content: Rows | list[Plain], game: dict[str, Any], source: Source | None) -> Self:
        saved = object.__new__(cls)
        saved._content, saved._game, saved._source = content, game, source
        return saved

    def __len__(self) -> int:
        return len(self._content.records if isinstance(self._content, Rows) else self._content)

    def __getitem__(self, worlds: ArrayLike | slice) -> Self:
        indices, content = indices_in("the index", worlds, len(self)), self._content
        if isinstance(content, Rows):
            return self._of(content.picked(indices), self._game, self._source)
        return self._of([content[index] for index in indices], self._game, self._source)

    def __repr__(self) -> str:
        return f"<SavedWorlds: {len(self)}>"

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> Plain:
        return {"version": _VERSION, "game": self._game, "worlds": self._plain()}

    def __setstate__(self, pickled: Plain) -> None:
        if pickled["version"] > _VERSION:
            raise SnapshotError("the worlds were saved by a later release; upgrade Centitick")
        self._content, self._game, self._source = pickled["worlds"], pickled["game"], None

    def _plain(self) -> list[Plain]:
        if not isinstance(self._content, Rows):
            return self._content
        assert self._source
        return [_plain_world(self._content, row, self._source) for row in range(len(self))]


def _seats_in(record: NDArray[np.int64], extent: Extent) -> NDArray[np.int64]:
    return record[FIRST_SEAT : extent.end_of_seats].reshape(extent.agents, extent.seat_words)


def _plain_world(rows: Rows, row: int, source: Source) -> Plain:
    record = rows.records[row]
    layout, count = rows.layouts[record[TEMPLATE]], record[CLAIM_COUNT]
    return {
        "snapshot": layout.world_from(
            rows.claims[row, :count], rows.chunks[row, :count]
        ).snapshot(),
        **beginning_of(record, rows.layouts, source.extent, source.rules)._asdict(),
        "stream": int(record[STREAM]),
        "steps": int(record[STEPS]),
        "seats": _seats_in(record, source.extent)[:, _KEPT_OF_SEAT].tolist(),
        "trail": None if rows.trails is None else flattened(rows.trails[row]),
    }


# ---- Loading. Nothing here changes a world, though a batch may gain room and templates.


def _described(game: dict[str, Any]) -> str:
    functions = ", ".join(game["functions"]) or "no functions"
    return f"{game['name'] or 'an unnamed game'} ({functions:.200})"


def _check_game(game: dict[str, Any], own: dict[str, Any]) -> None:
    names = {game["name"], own["name"]} - {None}
    if game["functions"] != own["functions"] or len(names) > 1:
        raise SnapshotError(
            f"the save is from another game, {_described(game)}; this batch plays {_described(own)}"
        )


def _facts_of(world: World) -> tuple[Any, ...]:
    return world._setting.fingerprint, world.width, world.height, world.tick_ms


def _level_number(episodes: Episodes, facts: tuple[Any, ...], likeliest: int) -> int:
    layouts, count = episodes.worlds.layouts, len(episodes.levels)
    for number in (likeliest % count, *range(count)):
        if _facts_of(layouts[number].template.world) == facts:
            return number
    raise SnapshotError("the save is from a level that this batch does not have")


def _as_they_are(rows: Rows, episodes: Episodes) -> Rows | None:
    """Return another batch's rows, or this one's from before it grew, as this one has them now."""
    worlds, places = episodes.worlds, {}
    for index in np.unique(rows.records[:, TEMPLATE]).tolist():
        template = rows.layouts[index].template
        if index < len(worlds.layouts) and worlds.layouts[index].template is template:
            places[index] = index
            continue
        level = _level_number(episodes, _facts_of(template.world), template.level_number)
        places[index] = episodes.template_for(level, template.settings)
        if worlds.layouts[places[index]].template.identity != template.identity:
            return None
    worlds.want_room((own, rows.layouts[index].fresh.room) for index, own in places.items())
    worlds.want_chunks(rows.claims.shape[1])
    records, claims = rows.records.copy(), rows.claims.copy()
    for index, own in places.items():
        chosen = rows.records[:, TEMPLATE] == index
        claims[chosen] = worlds.layouts[own].renumbered(claims[chosen], rows.layouts[index])
        records[chosen, TEMPLATE] = own
    return Rows(worlds.layouts, records, claims, rows.chunks, rows.trails)


def _store_for(snapshot: Snapshot, layout: Layout) -> Store:
    """Return a snapshot's state with the template's classes, in the template's order."""
    world, data = layout.template.world, layout.fresh.data
    known = *data.components, *data.resources
    store = Store(lay_out(snapshot._stored(), known, world._setting))
    held: set[Any] = {*store.components, *store.resources}
    for extra in held - {*known}:
        raise SnapshotError(f"the save has {extra._identity}, which this batch's game never names")
    if store.geometry.shapes != data.geometry.shapes:
        raise SnapshotError("the save has shapes that this batch's level and setup do not make")
    return store


def _record_for(plain: Plain, template: int, episodes: Episodes) -> NDArray[np.int64]:
    extent = episodes.worlds.orders.room
    record = np.zeros(extent.record_words, np.int64)
    record[[TEMPLATE, STREAM, SEED, STEPS]] = (
        template,
        plain["stream"],
        plain["seed"],
        plain["steps"],
    )
    record[extent.end_of_seats :][: extent.parameters] = episodes.words_for(plain["settings"])
    seats = _seats_in(record, extent)
    seats[:, HANDLE], seats[:, OWN_SCORE] = episodes.worlds.layouts[template].plan.player, UNSCORED
    if plain["seats"] is not None:
        if (agents := len(plain["seats"])) != extent.agents:
            raise SnapshotError(
                f"the save has {agents} agents in a world, and this batch {extent.agents}"
            )
        seats[:, _KEPT_OF_SEAT] = np.reshape(plain["seats"], (-1, len(_KEPT_OF_SEAT)))
    return record


def _from_plain(plains: list[Plain], episodes: Episodes) -> Rows:
    """The agents of these rows have yet to look at their worlds."""
    worlds, records, stores = episodes.worlds, [], []
    for plain in plains:
        snapshot = plain["snapshot"]
        level = _level_number(episodes, (snapshot._level(), *snapshot._frame), plain["level"])
        template = episodes.template_for(level, plain["settings"])
        stores.append((template, _store_for(snapshot, worlds.layouts[template])))
        records.append(_record_for(plain, template, episodes))
    worlds.want_room((template, store.state.room) for template, store in stores)
    states = [store.rebased(worlds.layouts[template].fresh) for template, store in stores]
    shape = len(states), max((len(each.buffer) for each in states), default=0)
    worlds.want_chunks(shape[1])
    claims, chunks = np.zeros(shape, np.int32), np.zeros(shape, CHUNK)
    for row, (record, state) in enumerate(zip(records, states, strict=True)):
        assert state.claims is not None
        count = record[CLAIM_COUNT] = len(state.claims)
        claims[row, :count], chunks[row, :count] = state.claims, state.buffer
    trails = [trail_from(each["trail"]) if each["trail"] else each["snapshot"] for each in plains]
    table = np.array(records, np.int64).reshape(len(plains), worlds.records.shape[1])
    return Rows(worlds.layouts, table, claims, chunks, trails)


def _plain_snapshot(saved: World | Snapshot, episodes: Episodes, target: int) -> Plain:
    """It goes on as an episode with the settings and the later seeds of the world it replaces."""
    if isinstance(saved, World):
        own = episodes.worlds.layouts[0].template.world._runner.systems
        games = [
            [each.function.__name__ for each in systems] for systems in (saved._runner.systems, own)
        ]
        _check_game(*({"name": None, "functions": names} for names in games))
    return {
        "snapshot": saved.snapshot() if isinstance(saved, World) else saved,
        **episodes.beginning_of(target)._replace(seed=UNKNOWN_SEED)._asdict(),
        "stream": int(episodes.worlds.records[target, STREAM]),
        "steps": 0,
        "seats": None,
        "trail": None,
    }


class Load(NamedTuple):
    """Rows that are ready to be put into a batch."""

    rows: Rows
    targets: NDArray[np.int64]
    observed: bool


def _load_of(saved: Any, targets: NDArray[np.int64], episodes: Episodes, own: Source) -> Load:
    if not isinstance(saved, SavedWorlds):
        plains = [_plain_snapshot(saved, episodes, target) for target in targets[:1].tolist()]
        rows = _from_plain(plains, episodes).picked(np.zeros(len(targets), np.int64))
        rows.records[:, STREAM] = episodes.worlds.records[targets, STREAM]
        return Load(rows, targets, False)
    content = saved._content
    if (
        saved._source is own
        and isinstance(content, Rows)
        and content.layouts is episodes.worlds.layouts
    ):
        return Load(content, targets, True)
    _check_game(saved._game, own.game)
    alike = saved._source and saved._source.meaning == own.meaning
    if alike and isinstance(content, Rows) and (rows_here := _as_they_are(content, episodes)):
        return Load(rows_here, targets, True)
    return Load(_from_plain(saved._plain(), episodes), targets, False)


def loads_of(saved: Any, targets: NDArray[np.int64], episodes: Episodes, own: Source) -> list[Load]:
    """Check all that is to be loaded, and make room for it."""
    items = saved if isinstance(saved, Sequence) and not isinstance(saved, str | bytes) else [saved]
    for item in items:
        if not isinstance(item, SavedWorlds | World | Snapshot):
            raise TypeError(
                f"a batch loads what batch.save gave, a World or a Snapshot, not {item!r:.60}"
            )
    counts = [len(item) if isinstance(item, SavedWorlds) else 1 for item in items]
    if counts != [1] and sum(counts) != len(targets):
        raise ValueError(f"the save has {sum(counts)} worlds, but {len(targets)} are to be loaded")
    shares = [targets] if len(items) == 1 else np.split(targets, np.cumsum(counts)[:-1])
    while True:
        loads = [_load_of(*pair, episodes, own) for pair in zip(items, shares, strict=False)]
        # Making room for one may have renumbered the chunks of those before it.
        if all(each.rows.layouts is episodes.worlds.layouts for each in loads):
            return loads
