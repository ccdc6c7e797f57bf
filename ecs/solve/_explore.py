"""The search for any game: return to a state that was new, and play on from it at random.

This is the first phase of Go-Explore. States that look alike share a cell, and an archive keeps one
state for each cell. No one notion of "alike" suits every level, so there are several archives. Each
is offered every state, and each chooses a share of the next round's starting states.

Since it takes unlike states for one, this search can never show that there is no win.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import ecs
from ecs import Collider, Outcome, Position, SavedWorlds, SystemWorld, Velocity, World
from ecs.solve._search import Problem, Search

Integers = NDArray[np.int64]

# In a round, each of the starting states is played on in several worlds for some steps.
_STARTS, _BRANCHES, _STEPS = 64, 4, 24
_WORLDS = _STARTS * _BRANCHES
# The mean number of steps for which a branch holds an action. A long hold waits, or climbs.
_HOLDS = np.array([1.5, 3, 3, 6, 6, 12, 12, 48])
# The archives, and the number of a round's starting states that each gives. Their cells are:
_PLACES = 0  # where the player is, and whether it stands, rises or falls;
_TIMINGS = 1  # that, and all the movers near it, such as a platform and the enemy beyond;
_WAITS = 2  # roughly where it is, and one mover that may be far off, such as a ferry on its way;
_PROGRESS = 3  # roughly where it is, its rewards so far, and which things are left;
_LATEST = 4  # roughly where it is. This one keeps the longest play rather than the shortest, so
# that what no cell shows, such as a lever that was pulled, is carried round the level.
_SHARES = 18, 14, 10, 16, 6
# A place's first states are all kept, and then ever fewer, or a crowd of movers would fill memory.
_STATES_A_PLACE = 4
# After so many rounds without a new place, places are halved: a jump may need an exact take-off.
_PATIENCE = 16
# After so many without a new state of any sort, every branch ends at once, and it gives up.
_MOST_BARREN_ROUNDS = 1000

_NEAR, _FAR = 6, 64  # In the player's sizes.
_TABLE_BITS = 21
_MEMORY_BYTES = 400_000_000
# For each state that can still be loaded, so many may be known only by the actions to them.
_STATES_A_SAVE = 8


# ---- What the search sees of a world

_X, _Y, _WIDTH, _HEIGHT, _MOTION, _MOVERS, _ONE_MOVER, _COLLIDERS, _SEEN = range(9)
_HASH_PRIME, _VARIANTS = 2**31 - 1, 31


def _heading(world: SystemWorld, entity: int) -> int:
    x, y = world.get(entity, Velocity)
    return 3 * (int(x > 0) - int(x < 0)) + int(y > 0) - int(y < 0) + 4


def _glance(world: SystemWorld, agent: int, out: Integers) -> None:
    if not (world.alive(agent) and world.has(agent, Position)):
        return
    x, y, width, height = world.bounds(agent)
    out[_X], out[_Y], out[_WIDTH], out[_HEIGHT] = x, y, width, height
    if world.has(agent, Velocity):
        out[_MOTION] = 9 if world.grounded(agent) else _heading(world, agent) % 3
    cell, movers, in_sight = max(min(width, height), 4), 0, 0
    for mover in world.query(Velocity, Position):
        box = world.bounds(mover)
        across = max(box.x - x - width, x - box.x - box.width)
        down = max(box.y - y - height, y - box.y - box.height)
        if mover == agent or max(across, down) > _FAR * cell:
            continue
        sight = (box.x // cell * 8191 + box.y // cell) * 9 + _heading(world, mover)
        if max(across, down) <= _NEAR * cell:
            movers = (movers * 48271 + sight) % _HASH_PRIME
        # Reservoir sampling, which gives each mover in sight the same chance.
        in_sight += 1
        if world.noise(1, in_sight, mover) == 1:
            out[_ONE_MOVER] = sight
    # A key that is picked up or a door that opens is, in most games, one collider fewer.
    # Which ones are left matters too, but a few variants of each number are enough.
    colliders = world.query(Collider)
    out[_MOVERS], out[_COLLIDERS] = movers, len(colliders) * _VARIANTS + colliders.sum() % _VARIANTS


GLANCE = ecs.Observation(_glance, (_SEEN,), np.int64)


def _buckets(*columns: Integers) -> Integers:
    """Hash rows to places in a table. Two cells that collide are only taken for one."""
    mixed = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        mixed = (mixed + column) * 0x2545F4914F6CDD1D
        mixed ^= mixed >> 29
    return mixed >> 20 & (1 << _TABLE_BITS) - 1


def outcomes_of(batch: ecs.Batch) -> NDArray[Any]:
    """Return the outcome of each world's first agent, whose win is the one that is sought."""
    return batch.info["outcome"].reshape(len(batch), -1)[:, 0]


# ---- The states that are kept


class _Generation(NamedTuple):
    """The states that were kept after one step, and the actions that led to each from a parent."""

    saved: SavedWorlds
    parents: Integers
    actions: NDArray[Any]


class _Tree:
    """All kept states, by their numbers. State 0 is the start of the episode."""

    def __init__(self, root: _Generation, room: int) -> None:
        self.generations, self.count = [root], 1
        self.generation, self.row, self.steps, self.place = np.zeros((4, room), np.int64)
        self.returns, self.saved_row, self.saved_count = np.zeros(room), np.zeros(room, np.int64), 1

    def add(self, generation: _Generation, places: Integers, returns: NDArray[Any]) -> Integers:
        states = np.arange(self.count, self.count + len(places))
        self.generation[states], self.row[states] = len(self.generations), states - self.count
        self.steps[states] = self.steps[generation.parents] + generation.actions.shape[1]
        self.place[states], self.returns[states] = places, returns
        self.generations.append(generation)
        self.saved_row[states] = self.row[states]
        self.count += len(states)
        self.saved_count += len(states)
        return states

    def forget_saves_except(self, states: Integers) -> None:
        """`states` is sorted. The actions are kept, since a win may lead through any state."""
        ends = np.searchsorted(self.generation[states], np.arange(1, len(self.generations)))
        for number, own in enumerate(np.split(states, ends)):
            if len(own) < len((generation := self.generations[number]).saved):
                kept = generation.saved[self.saved_row[own]]
                self.generations[number] = generation._replace(saved=kept)
                self.saved_row[own] = np.arange(len(own))
        self.saved_count = len(states)

    def saves(self, states: Integers) -> list[SavedWorlds]:
        pairs = zip(self.generation[states], self.saved_row[states], strict=True)
        return [self.generations[number].saved[row] for number, row in pairs]

    def actions_to(self, state: int) -> list[NDArray[Any]]:
        stretches = []
        while state:
            generation, row = self.generations[self.generation[state]], self.row[state]
            stretches.append(generation.actions[row])
            state = generation.parents[row]
        return stretches[::-1]


class _Archive:
    """One state for each cell, and how often play has started from that cell."""

    def __init__(self, room: int) -> None:
        self.entry_of = np.zeros(1 << _TABLE_BITS, np.int32)  # By bucket; zero for none.
        self.states, self.buckets, self.tries = np.zeros((3, room), np.int64)
        self.crowding = np.zeros(1 << _TABLE_BITS, np.float32)  # Entries, by a place's bucket.
        # Entry 0 holds the start of the episode, so that an archive is never empty.
        self.count = 1

    def put(self, buckets: Integers, states: Integers, places: Integers) -> None:
        new = np.flatnonzero(self.entry_of[buckets] == 0)
        self.entry_of[buckets[new]] = np.arange(self.count, self.count + len(new))
        entries = self.entry_of[buckets]
        self.states[entries], self.buckets[entries], self.tries[entries[new]] = states, buckets, 0
        np.add.at(self.crowding, places[new], np.float32(1))
        self.count += len(new)

    def keep_only(self, entries: Integers) -> None:
        entries = np.union1d(entries, [0])
        self.entry_of[self.buckets[1 : self.count]] = 0
        self.count = len(entries)
        for column in (self.states, self.buckets, self.tries):
            column[: self.count] = column[entries]
        self.entry_of[self.buckets[1 : self.count]] = np.arange(1, self.count)


def _one_for_each(buckets: Integers, worlds: Integers, steps: Integers) -> Integers:
    """Of the worlds in one bucket, keep that with the fewest steps, and then the first."""
    if len(worlds) < 2:
        return worlds
    ordered = worlds[np.argsort(steps[worlds], kind="stable")]
    return ordered[np.unique(buckets[ordered], return_index=True)[1]]


# ---- The search


class _Coins:
    """Tells which coins some branch has collected."""

    def __init__(self, world: World) -> None:
        self.handles = np.array(entities_of_kind(world, "coin"), np.int64)
        boxes = np.array([world.bounds(each) for each in self.handles], np.int64).reshape(-1, 4)
        self.low, self.high = boxes[:, :2], boxes[:, :2] + boxes[:, 2:]

    def take(self, batch: ecs.Batch, worlds: Integers, before: Integers, now: Integers) -> set[int]:
        """Return those that are gone for the first time, given the worlds that have lost a thing.

        A copy of a world is slow to make, so only one is asked for each coin that was passed.
        """
        ends = np.stack([before[worlds], now[worlds]])
        low = ends[..., _X : _Y + 1].min(axis=0)[:, None]
        high = (ends[..., _X : _Y + 1] + ends[..., _WIDTH : _HEIGHT + 1]).max(axis=0)[:, None]
        passed = ((low <= self.high) & (self.low <= high)).all(axis=2)
        asked = np.unique(worlds[passed.argmax(axis=0)[passed.any(axis=0)]])
        left = np.ones(len(self.handles), bool)
        for index in asked.tolist():
            left &= np.isin(self.handles, batch.world(index).query())
        taken = set(self.handles[~left].tolist())
        self.handles, self.low, self.high = self.handles[left], self.low[left], self.high[left]
        return taken


def entities_of_kind(world: World, kind: str) -> list[int]:
    placed = world.query(Position).tolist()
    return [each for each in placed if (origin := world.origin(each)) and origin.kind == kind]


def _surroundings(world: World) -> tuple[Integers, Integers]:
    """Return the corners of a box round the level and all its things, with a quarter to spare."""
    boxes = np.array([(0, 0, world.width, world.height), *map(world.bounds, world.query(Position))])
    low, high = boxes[:, :2].min(axis=0), (boxes[:, :2] + boxes[:, 2:]).max(axis=0)
    return low - (high - low) // 4, high + (high - low) // 4


class Exploration(Search):
    _archives: list[_Archive]
    _fine_cell: int

    def __init__(self, problem: Problem, most_states: float) -> None:
        super().__init__(most_states)
        assert problem.game.task
        self._choices = problem.game.task.actions
        self._batch = problem.batch(_WORLDS, GLANCE)
        self._agents = (self._batch.agents,) if self._batch.agents else ()
        self._random = np.random.default_rng(problem.seed % 2**64)
        self._root = _Generation(self._batch.save([0]), np.zeros(1, np.int64), np.zeros((1, 0)))
        world = self._batch.world(0)
        self._low, self._high = _surroundings(world)
        start = self._seen(self._batch.observations)[0, 0]
        self._size = max(min(start[_WIDTH], start[_HEIGHT]), 4)
        self._coins = _Coins(world)
        self._places = [start[None, _X : _Y + 1]]
        self._is_drawn = np.zeros(1 << _TABLE_BITS, bool)
        # A save holds what its world has changed, which is mostly its movers.
        saved_bytes = 2000 + 200 * len(world.query(Velocity)) + 8 * len(world.query())
        self._most_saves = max(_MEMORY_BYTES // saved_bytes, _WORLDS)
        self._room = _STATES_A_SAVE * self._most_saves

    def reached(self) -> Integers:
        return np.concatenate(self._places)

    def run(self) -> Iterator[None]:
        if outcomes_of(self._batch)[0] == Outcome.WON:
            self.actions = self._random_actions()[0, :0]
        # When the tree is full it starts afresh, with cells of another size.
        cell, barren_rounds = self._size, 0
        while self.actions is None and self.states < self.most_states:
            self._begin(cell)
            places, idle_rounds = self._archives[_PLACES], 0
            while self.actions is None and self._has_room():
                known, kept = places.count, self.states
                yield from self._play_round()
                barren_rounds = barren_rounds + 1 if self.states == kept else 0
                if barren_rounds == _MOST_BARREN_ROUNDS:
                    return
                idle_rounds = idle_rounds + 1 if places.count == known else 0
                if idle_rounds == _PATIENCE:
                    self._fine_cell, idle_rounds = max(self._fine_cell // 2, 1), 0
            cell = max(int(self._size * self._random.uniform(0.4, 2)), 1)

    def _begin(self, cell: int) -> None:
        self._cell = self._fine_cell = cell
        self._tree = _Tree(self._root, self._room)
        self._best_return = 0.0
        self._archives = [_Archive(self._room) for _ in _SHARES]
        self._visits = np.zeros(1 << _TABLE_BITS, np.float32)  # By the bucket of a place.

    def _has_room(self) -> bool:
        return self._tree.count + _WORLDS <= self._room and self.states < self.most_states

    def _seen(self, observations: Integers) -> Integers:
        """An agent that has strayed from the level's surroundings counts as being at their edge."""
        seen = observations.reshape(_WORLDS, -1, _SEEN)
        seen[..., _X : _Y + 1] = seen[..., _X : _Y + 1].clip(self._low, self._high)
        return seen

    def _random_actions(self) -> NDArray[Any]:
        """Return a round's actions, by world and then by step."""
        shape, choices = (_WORLDS, _STEPS, *self._agents), self._choices
        drawn: NDArray[Any]
        if isinstance(choices, ecs.Continuous):
            # Drawn from a wider range and clipped, since full strength is often what is needed.
            low, high = choices.bounds
            share = self._random.uniform(-0.25, 1.25, (*shape, choices.size))
            drawn = np.clip((low + share * (high - low)).astype(np.float32), low, high)
        else:
            drawn = self._random.integers(choices, size=shape + np.shape(choices))
            drawn = drawn.astype(np.min_scalar_type(-int(np.max(choices))))
        changes = (
            self._random.random((_WORLDS, _STEPS)) * self._random.choice(_HOLDS, (_WORLDS, 1)) < 1
        )
        latest = np.maximum.accumulate(changes * np.arange(_STEPS), axis=1)
        held: NDArray[Any] = drawn[np.arange(_WORLDS)[:, None], latest]
        return held

    def _weights(self, archive: _Archive) -> NDArray[Any]:
        """Prefer the entries that are little tried, and that lie where few have been."""
        states, tries = archive.states[: archive.count], 1.0 + archive.tries[: archive.count]
        weights: NDArray[Any]
        if archive is self._archives[_PROGRESS]:
            # A higher return counts for four times as much, however little higher it is.
            rank = np.unique(-self._tree.returns[states], return_inverse=True)[1]
            weights = 0.25 ** np.minimum(rank, 12) / tries**3
        else:
            weights = 1 / (tries * (1 + self._visits[self._tree.place[states]])) ** 2
        return weights

    def _choose(self, archive: _Archive, share: int) -> Integers:
        totals = self._weights(archive).cumsum()
        drawn: Integers = np.searchsorted(totals, self._random.random(share) * totals[-1])
        return drawn

    def _free_memory(self) -> None:
        """Keep each archive's most promising entries, and at most half of the saves."""
        for archive in self._archives:
            ranked = np.argsort(-self._weights(archive), kind="stable")
            archive.keep_only(ranked[: self._most_saves // (2 * len(_SHARES))])
        states = np.concatenate([each.states[: each.count] for each in self._archives])
        self._tree.forget_saves_except(np.unique(states))

    def _play_round(self) -> Iterator[None]:
        batch, tree = self._batch, self._tree
        if tree.saved_count > self._most_saves:
            self._free_memory()
        entries = list(map(self._choose, self._archives, _SHARES))
        pairs = list(zip(self._archives, entries, strict=True))
        parents = np.concatenate([each.states[chosen] for each, chosen in pairs]).repeat(_BRANCHES)
        distinct, sources = np.unique(parents, return_inverse=True)
        # Or a place that play seldom passes, such as the start, would be chosen without end.
        np.add.at(self._visits, tree.place[parents], np.float32(_STEPS / 4))
        batch.load(tree.saves(distinct), np.arange(len(distinct)))
        batch.copy(sources, np.arange(_WORLDS))
        actions, returns = self._random_actions(), tree.returns[parents]
        before, playing = self._seen(batch.observations), np.ones(_WORLDS, bool)
        for step in range(_STEPS):
            observations, rewards, terminated, _ = batch.step(actions[:, step])
            seen, ended = self._seen(observations), terminated.reshape(_WORLDS, -1)[:, 0]
            returns += rewards.reshape(_WORLDS, -1)[:, 0]
            self._note_reach(before[:, 0], seen[:, 0], playing, ended)
            if (ended & playing).any() and (won := outcomes_of(batch) == Outcome.WON).any():
                winner = np.flatnonzero(won)[tree.steps[parents[won]].argmin()]
                last = actions[winner, : step + 1]
                self.actions = np.concatenate([*tree.actions_to(parents[winner]), last])
                return
            before, playing = seen, ~ended
            if not self._has_room():
                return
            self._keep(seen, np.flatnonzero(playing), parents, actions[:, : step + 1], returns)
            yield
        # A state from which every branch dies is likely to be past saving, as in a fall.
        doomed = ~playing.reshape(_STARTS, _BRANCHES).any(axis=1)
        costs = np.split(1 + 4 * doomed, np.cumsum(_SHARES)[:-1])
        for (archive, chosen), cost in zip(pairs, costs, strict=True):
            np.add.at(archive.tries, chosen, cost)

    def _note_reach(
        self, before: Integers, now: Integers, playing: NDArray[Any], ended: NDArray[Any]
    ) -> None:
        grain = max(self._size // 2, 1)
        buckets = _buckets(now[:, _X] // grain, now[:, _Y] // grain)
        if len(new := np.flatnonzero(~(ended | self._is_drawn[buckets]))):
            new = new[np.unique(buckets[new], return_index=True)[1]]
            self._is_drawn[buckets[new]] = True
            self._places.append(now[new, _X : _Y + 1])
        poorer = np.flatnonzero(playing & (now[:, _COLLIDERS] != before[:, _COLLIDERS]))
        if len(poorer) and len(self._coins.handles):
            self.taken |= self._coins.take(self._batch, poorer, before, now)

    def _keep(
        self,
        seen: Integers,
        playing: Integers,
        parents: Integers,
        actions: NDArray[Any],
        returns: NDArray[Any],
    ) -> None:
        """Offer the states of the worlds that play on to every archive."""
        tree, own = self._tree, seen[:, 0]
        steps = tree.steps[parents] + actions.shape[1]
        x, y = own[:, _X] // self._cell, own[:, _Y] // self._cell
        place = _buckets(x, y, own[:, _MOTION])
        others = (seen[:, 1:, _X : _Y + 1] // (2 * self._cell)).reshape(_WORLDS, -1).T
        area, fine = _buckets(x >> 2, y >> 2), own[:, _X : _Y + 1] // self._fine_cell
        cells = {
            _PLACES: _buckets(fine[:, 0], fine[:, 1], own[:, _MOTION] + 16 * self._fine_cell),
            _TIMINGS: _buckets(place, own[:, _MOVERS], *others),
            _WAITS: _buckets(area, own[:, _ONE_MOVER], own[:, _MOTION]),
            _PROGRESS: _buckets(x, y, own[:, _COLLIDERS], (returns * 16).astype(np.int64)),
            _LATEST: area,
        }
        np.add.at(self._visits, place[playing], np.float32(1))
        luck, winners = self._random.random(_WORLDS), []
        for number, archive in enumerate(self._archives):
            entries = archive.entry_of[cells[number]]
            holders = tree.steps[archive.states[entries]]
            if number == _LATEST:
                wanted = (steps > holders) & (actions.shape[1] == _STEPS)
            else:
                has_room = luck * archive.crowding[place] ** 2 < _STATES_A_PLACE**2
                if number == _PROGRESS:
                    has_room |= (returns >= self._best_return) & (returns > 0)
                # A quicker way must be much quicker, or memory would fill with small gains.
                wanted = np.where(entries == 0, has_room, steps < 0.7 * holders)
            winners.append(_one_for_each(cells[number], playing[wanted[playing]], steps))
        if not len(kept := np.unique(np.concatenate(winners))):
            return
        generation = _Generation(self._batch.save(kept), parents[kept], actions[kept])
        states = tree.add(generation, place[kept], returns[kept])
        self.states += len(kept)
        self._best_return = max(self._best_return, returns[kept].max())
        for number, worlds in enumerate(winners):
            chosen = states[np.searchsorted(kept, worlds)]
            self._archives[number].put(cells[number][worlds], chosen, place[worlds])
