"""The complete search of a layered puzzle.

Walking changes nothing, so it steps from one interaction to the next, breadth first. A state is
where the pieces are, what the players hold, and where each can walk to. The game itself plays every
interaction, in a batch whose task is replaced by one that skips the walk.
"""

import dataclasses
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

import ecs
from ecs import NO_ENTITY, Collider, Outcome, Position, SavedWorlds, SystemWorld, World
from ecs.games.layered import GAME, Input, Key, Kind, Link, Piece, Player
from ecs.solve._search import Problem, Search
from loaders import Level
from loaders.layered import CELL_PX

Integers = NDArray[np.int64]

_WORLDS = 512
_DIRECTIONS = (Key.NORTH, Key.EAST, Key.SOUTH, Key.WEST)
# The game's task has these actions for the first player, and then again for its partner.
_KEYS = (*_DIRECTIONS, Key.INTERACT)

# Sets of kinds, with a bit for each.
_INERT = 1 << Kind.HOLE | 1 << Kind.DOOR
_IN_ONE_GRID = 1 << Kind.GLOVE | 1 << Kind.TEST_ITEM | 1 << Kind.BLOCK
_BLOCKS = 1 << Kind.BLOCK | 1 << Kind.SHARED_BLOCK | 1 << Kind.SHARED_TEST_BLOCK
_GLOVED = 1 << Kind.BLOCK | 1 << Kind.SHARED_BLOCK | 1 << Kind.DOOR_TRIGGER
_OPEN_TO_BLOCKS = 1 << Kind.GLOVE | 1 << Kind.TEST_ITEM | 1 << Kind.HOLE
_GOALS, _FIRING = 1 << Kind.GOAL, 1 << Kind.SHARED_TEST_BLOCK


# ---- The board. Its cells are numbered row by row, and the fence is its outermost ring.


class PuzzleBoard(ecs.Resource):
    """The board's upper-left pixel, and its size in cells; and which page is to be listed."""

    left: int = 0
    top: int = 0
    columns: int = 0
    rows: int = 0
    page: int = -1


def _set_up(world: World, level: Level) -> None:
    assert GAME.setup
    GAME.setup(world, level)
    boxes = np.array([world.bounds(each) for each in world.query(Piece, Collider)])
    low, high = boxes[:, :2].min(axis=0), (boxes[:, :2] + boxes[:, 2:]).max(axis=0)
    board = world.resource(PuzzleBoard)
    board.left, board.top = low.tolist()
    board.columns, board.rows = (-((low - high) // CELL_PX)).tolist()


def _cell_of(world: SystemWorld, entity: int) -> int:
    board, place = world.resource(PuzzleBoard), world.get(entity, Position)
    row, column = (place.y - board.top) // CELL_PX, (place.x - board.left) // CELL_PX
    return int(row * board.columns + column)


def _position_of(world: SystemWorld, cell: int) -> Position:
    board = world.resource(PuzzleBoard)
    row, column = cell // board.columns, cell % board.columns
    return Position(board.left + column * CELL_PX, board.top + row * CELL_PX)


def _stride(columns: int, direction: int) -> int:
    """Return what a step adds to a cell's number. `direction` is an index of `_DIRECTIONS`."""
    return (-columns, 1, columns, -1)[direction]


def _mixed(number: int) -> int:
    """SplitMix64's finaliser, in 63 bits so that Python and compiled code agree."""
    number = (number ^ number >> 30) * 0x3F58476D1CE4E5B9 & 0x7FFFFFFFFFFFFFFF
    number = (number ^ number >> 27) * 0x14D049BB133111EB & 0x7FFFFFFFFFFFFFFF
    return number ^ number >> 31


# The rows of a survey, which has a column for each cell.
_TOP = 0  # Twice one more than the depth of the top piece, plus one if that stops players.
_KINDS = 1  # The set of its pieces' kinds.
_FLOODED = 2  # The mark of the latest flood that reached it.
_REGIONS = 3  # And the next: the cells that each player can walk to, nearest first.
_QUEUE, _SURVEY_ROWS = 5, 6


def _survey(world: SystemWorld) -> tuple[Integers, int]:
    """Return a survey of the pieces, and a hash of those that can change."""
    board, layout = world.resource(PuzzleBoard), 0
    left, top, columns = board.left, board.top, board.columns
    survey = np.zeros((_SURVEY_ROWS, columns * board.rows), np.int64)
    for entity in world.query(Piece, Collider):
        (x, y, width, height), piece = world.bounds(entity), world.get(entity, Piece)
        kind, first = int(piece.kind), (y - top) // CELL_PX * columns + (x - left) // CELL_PX
        if kind == Kind.PLAYER:
            continue
        rank = 2 * (piece.depth + 1) + int(piece.stops_player)
        for row in range(height // CELL_PX):
            for cell in range(first + row * columns, first + row * columns + width // CELL_PX):
                if rank >> 1 > survey[_TOP, cell] >> 1:
                    survey[_TOP, cell] = rank
        if kind != Kind.SCENERY:
            survey[_KINDS, first] |= 1 << kind
            layout ^= _mixed(_mixed(first * 16 + kind) ^ rank)
    return survey, layout


def _flood(survey: Integers, columns: int, start: int, mark: int, row: int) -> int:
    """Mark the open cells around `start` that lack the mark, list them in a row, and count them."""
    survey[row, 0], survey[_FLOODED, start] = start, mark
    done, count = 0, 1
    while done < count:
        for direction in range(4):
            cell = survey[row, done] + _stride(columns, direction)
            if not 0 <= cell < survey.shape[1]:
                continue
            if survey[_FLOODED, cell] != mark and not survey[_TOP, cell] & 1:
                survey[row, count], survey[_FLOODED, cell] = cell, mark
                count += 1
        done += 1
    return count


# ---- The interactions of a state


# An interaction is packed into one number, which has so many bits for a cell.
_CELL_BITS = 29


def _packed(side: int, direction: int, cell: int, partner_cell: int) -> int:
    """`side` is 0 for the first player and 1 for its partner. The other stays if its cell is -1."""
    return ((partner_cell + 1 << _CELL_BITS | cell) << 2 | direction) << 1 | side


def _unpacked(interaction: int) -> tuple[int, int, int, int]:
    cell, partner_cell = interaction >> 3 & (1 << _CELL_BITS) - 1, interaction >> 3 + _CELL_BITS
    return interaction & 1, interaction >> 1 & 3, cell, partner_cell - 1


def _player(world: SystemWorld, first: int, side: int) -> int:
    return world.get(first, Link).partner if side else first


def _walk(world: SystemWorld, first: int, survey: Integers, side: int) -> int:
    """List the cells that a player can walk to, and count them."""
    player, columns = _player(world, first, side), world.resource(PuzzleBoard).columns
    if player == NO_ENTITY:
        return 0
    return _flood(survey, columns, _cell_of(world, player), side + 1, _REGIONS + side)


def _held_kind(world: SystemWorld, player: int) -> int:
    held = world.get(player, Player).holding
    return 0 if held == NO_ENTITY else int(world.get(held, Piece).kind)


def _usable(survey: Integers, cell: int, stride: int, held: int) -> int:
    """Return the kinds ahead of a cell, less those that the rules would surely refuse."""
    target, beyond = cell + stride, cell + 2 * stride
    if not (0 <= beyond < survey.shape[1] and survey[_KINDS, target]):
        return 0
    refused = _INERT if held == Kind.GLOVE else _INERT | _GLOVED
    if survey[_TOP, beyond] and not survey[_KINDS, beyond] & _OPEN_TO_BLOCKS:
        refused |= _BLOCKS
    return int(survey[_KINDS, target] & ~refused)


def _matters(cell: int, twin: int, stride: int, kinds: int, columns: int) -> bool:
    """Could a partner on this cell change what using these kinds does? `twin` is opposite them."""
    if kinds & _FIRING:
        return True
    if kinds & _GOALS:
        rows_apart, columns_apart = (
            cell // columns - twin // columns,
            cell % columns - twin % columns,
        )
        return abs(rows_apart) <= 1 and abs(columns_apart) <= 1
    return cell in (twin, twin + stride)


def _note(page: Integers, index: int, interaction: int) -> int:
    if 0 <= index < len(page):
        page[index] = interaction
    return index + 1


def _list_interactions(
    world: SystemWorld, first: int, survey: Integers, sizes: tuple[int, int], page: Integers
) -> int:
    """Fill the page that the board asks for; return how many there are from its start onward.

    There is one for each way to face a piece, and for each place of the partner that could have a
    result of its own: a cell that matters, or one of the parts that such cells cut its region into.
    """
    board, mark = world.resource(PuzzleBoard), 2
    columns, count = board.columns, -board.page * len(page)
    for side in range(2 if sizes[1] else 1):
        player, others = _player(world, first, side), survey[_REGIONS + 1 - side, : sizes[1 - side]]
        shift, held = world.get(player, Link).shift, _held_kind(world, player)
        for index in range(4 * sizes[side]):
            cell, direction = survey[_REGIONS + side, index >> 2], index & 3
            stride = _stride(columns, direction)
            kinds = _usable(survey, cell, stride, held)
            if not kinds:
                continue
            twin, mark, cut = cell + stride + shift // CELL_PX, mark + 1, False
            for place in others[: len(others) if kinds & ~_IN_ONE_GRID else 0]:
                if _matters(place, twin, stride, kinds, columns):
                    survey[_FLOODED, place], cut = mark, True
            if not cut:
                count = _note(page, count, _packed(side, direction, cell, -1))
                continue
            for place in others:
                if survey[_FLOODED, place] != mark:
                    _flood(survey, columns, place, mark, _QUEUE)
                elif not _matters(place, twin, stride, kinds, columns):
                    continue
                count = _note(page, count, _packed(side, direction, cell, place))
    return int(count)


# ---- The task. An action is a command and its argument.

_REST, _PLAY, _LIST = range(3)

# The bits that say where the players can walk. On a larger board each stands for several cells.
_REACH_WORDS, _WORD_BITS = 32, 63
_REACH_BITS = _REACH_WORDS * _WORD_BITS
_PAGE_LENGTH = 32
# The parts of an observation. Few states turn out to be new, so only `_LIST` gives more than a key.
_KEY, _COUNT, _REACH, _PAGE = 0, 1, 2, 2 + _REACH_WORDS


def _obey(world: SystemWorld, first: int, action: Integers) -> None:
    world.resource(PuzzleBoard).page = action[1] if action[0] == _LIST else -1
    if action[0] == _REST:
        # A world that is over costs a batch nothing until it is loaded again.
        world.finish(Outcome.LOST)
    elif action[0] == _PLAY:
        side, direction, cell, partner_cell = _unpacked(action[1])
        player = _player(world, first, side)
        who = world.get(player, Player)
        if partner_cell >= 0:
            world.set(_player(world, first, 1 - side), _position_of(world, partner_cell))
        world.set(player, _position_of(world, cell))
        world.set(player, Player(who.role, _DIRECTIONS[direction], who.holding))
        world.set(player, Input(Key.INTERACT))


def _describe(world: SystemWorld, first: int, out: Integers) -> None:
    """A digest would not do for the key: it also covers the tick and the players' exact places."""
    if world.outcome != Outcome.RUNNING:
        return
    survey, key = _survey(world)
    sizes = _walk(world, first, survey, 0), _walk(world, first, survey, 1)
    for side in range(2 if sizes[1] else 1):
        kind = _held_kind(world, _player(world, first, side))
        least = survey[_REGIONS + side, : sizes[side]].min()
        key = _mixed(_mixed(key ^ least * 16 + kind) ^ sizes[side])
    out[_KEY] = key
    if world.resource(PuzzleBoard).page >= 0:
        for cell in range(survey.shape[1]):
            if survey[_FLOODED, cell]:
                bit = cell // (survey.shape[1] // _REACH_BITS + 1)
                out[_REACH + bit // _WORD_BITS] |= 1 << bit % _WORD_BITS
        out[_COUNT] = _list_interactions(world, first, survey, sizes, out[_PAGE:])


_DESCRIPTION = ecs.Observation(_describe, (_PAGE + _PAGE_LENGTH,), np.int64)
_BY_INTERACTIONS = dataclasses.replace(
    GAME, setup=_set_up, task=ecs.Task(player=Player, actions=(3, 2**62), act=_obey)
)


# ---- From a plan to keys


def _route(world: World, player: int, goal: int) -> list[int]:
    """Return the directions of a shortest walk to a cell."""
    columns, stops = world.resource(PuzzleBoard).columns, _survey(world)[0][_TOP] & 1
    cells = [_cell_of(world, player)]
    routes: dict[int, list[int]] = {cells[0]: []}
    for cell in cells:
        for direction in range(4):
            after = cell + _stride(columns, direction)
            if after not in routes and 0 <= after < len(stops) and not stops[after]:
                routes[after] = [*routes[cell], direction]
                cells.append(after)
    return routes[goal]


def _keys_for(world: World, plan: list[int]) -> Integers:
    """Play a plan key by key, and return the keys as actions of the game's own task."""
    first = world.first(Player)
    actions = []

    def press(side: int, key: Key) -> None:
        actions.append(side * len(_KEYS) + _KEYS.index(key))
        world.set(_player(world, first, side), Input(key))
        world.run(1)

    def face(side: int, direction: int) -> None:
        if world.get(_player(world, first, side), Player).facing != _DIRECTIONS[direction]:
            press(side, _DIRECTIONS[direction])

    for side, facing, cell, partner_cell in map(_unpacked, plan):
        for walker, goal in ((1 - side, partner_cell), (side, cell)):
            for way in _route(world, _player(world, first, walker), goal) if goal >= 0 else ():
                face(walker, way)
                press(walker, _DIRECTIONS[way])
        face(side, facing)
        press(side, Key.INTERACT)
    return np.array(actions, np.int64)


# ---- The search


class _Waiting(NamedTuple):
    """Interactions yet to be played: each with the row of its state in a save."""

    saved: SavedWorlds
    first_state: int
    rows: Integers
    interactions: Integers


class PuzzleSearch(Search):
    def __init__(self, problem: Problem, most_states: float) -> None:
        super().__init__(most_states)
        self._batch = problem._replace(game=_BY_INTERACTIONS).batch(_WORLDS, _DESCRIPTION)
        self._start = self._batch.world(0)
        self._reach = np.zeros(_REACH_WORDS, np.int64)
        self._queue: deque[_Waiting] = deque()
        self._came_from = [(0, 0)]  # For each state, its parent and the interaction between.

    def reached(self) -> Integers:
        board = self._start.resource(PuzzleBoard)
        cells = np.arange(board.columns * board.rows)
        bits = cells // (len(cells) // _REACH_BITS + 1)
        cells = cells[self._reach[bits // _WORD_BITS] >> bits % _WORD_BITS & 1 == 1]
        rows, columns = np.divmod(cells, board.columns)
        return np.column_stack([board.left + columns * CELL_PX, board.top + rows * CELL_PX])

    def run(self) -> Iterator[None]:
        seen = {int(self._batch.observations[0, _KEY])}
        self._enqueue([0])
        while self._queue:
            parents, played = self._load()
            keys = self._command(np.arange(len(played)), _PLAY, played)[:, _KEY]
            won = np.flatnonzero(self._batch.outcomes[: len(played)] == Outcome.WON).tolist()
            new = []
            for world, key in enumerate(keys[: won[0] if won else None].tolist()):
                if key not in seen:
                    if self.states >= self.most_states:
                        return
                    seen.add(key)
                    new.append(world)
                    self.states += 1
            if won:
                plan = self._plan(int(parents[won[0]]), int(played[won[0]]))
                self.actions = _keys_for(self._start.clone(), plan)
                return
            self._came_from += zip(parents[new].tolist(), played[new].tolist(), strict=True)
            if new:
                self._enqueue(new)
            yield
        # Level JSON can have further players, whom the task does not move.
        partner = self._start.get(self._start.first(Player), Link).partner
        self.exhausted = len(self._start.query(Player)) == 1 + (partner != NO_ENTITY)

    def _command(self, worlds: ArrayLike, command: int, argument: ArrayLike) -> Integers:
        """Step some worlds and return what they observe. The others are put to rest."""
        actions, chosen = np.full((_WORLDS, 2), _REST), np.asarray(worlds)
        actions[chosen, 0], actions[chosen, 1] = command, argument
        described: Integers = self._batch.step(actions).observations[chosen]
        return described

    def _enqueue(self, worlds: list[int]) -> None:
        """Queue the interactions of the latest states, which these worlds hold."""
        pages = [self._command(worlds, _LIST, 0)]
        self._reach |= np.bitwise_or.reduce(pages[0][:, _REACH:_PAGE], axis=0)
        while pages[-1][:, _COUNT].max() > _PAGE_LENGTH:
            pages.append(self._command(worlds, _LIST, len(pages)))
        listed = np.hstack([each[:, _PAGE:] for each in pages])
        rows, columns = np.nonzero(np.arange(listed.shape[1]) < pages[0][:, _COUNT, None])
        if len(rows):
            saved, first_state = self._batch.save(worlds), self.states - len(worlds)
            self._queue.append(_Waiting(saved, first_state, rows, listed[rows, columns]))

    def _load(self) -> tuple[Integers, Integers]:
        """Fill the batch from the queue, and return each world's state and interaction."""
        taken, room = [], _WORLDS
        while room and self._queue:
            saved, first_state, rows, listed = self._queue.popleft()
            if len(rows) > room:
                self._queue.appendleft(_Waiting(saved, first_state, rows[room:], listed[room:]))
            taken.append((saved[rows[:room]], first_state + rows[:room], listed[:room]))
            room -= len(taken[-1][0])
        saves, states, interactions = zip(*taken, strict=True)
        self._batch.load(saves, np.arange(_WORLDS - room))
        return np.concatenate(states), np.concatenate(interactions)

    def _plan(self, state: int, last: int) -> list[int]:
        plan = [last]
        while state:
            state, interaction = self._came_from[state]
            plan.append(interaction)
        return plan[::-1]
