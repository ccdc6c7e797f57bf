"""Whether a map is seen from the side or from above, and the evidence for it.

The map is laid out in cells once as each game would have it. Each test then gives a weight, above
zero for a platformer. No single test is trusted: games of both kinds break every one of them.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from loaders._errors import Problem, listed, quoted, suggest
from loaders._level import Point
from loaders._tilemap.model import Layer, MapObject, TileMap
from loaders._tilemap.options import PLATFORMER, TOPDOWN, Options, as_genre
from loaders._tilemap.raster import Raster, Thing, find_player, tile_layers, window_on
from loaders._tilemap.records import as_number
from loaders._tilemap.roles import Roles
from loaders._tilemap.words import FLOOR_WORDS, HERO_WORDS, words_of

# A verdict is sure if its evidence outweighs the other side's by this much, and by this factor.
_SURE_MARGIN, _SURE_FACTOR = 4.0, 2.5
_STRONG = 2.0
_SHARE_UNDER_A_FLOOR = 0.9
# Games differ, so this is a cell more than our own jump.
_JUMP_IN_CELLS = 4
_FEWEST_LEDGES_FOR_A_GUESS = 8
_FEWEST_SHAPES_FOR_A_GUESS = 4
_MOST_GUESSES_TRIED = 8
MOST_OTHER_LEVELS = 8
_MOST_STARTS_TRIED = 24

_SIDE_WORDS = {"platform", "platformer", "slope", "ledge", "sky", "cloud", "parallax"}
_TOP_WORDS = {
    *("fringe", "roof", "overhead", "furniture", "road", "path", "building", "house", "floor"),
    *("npc", "warp", "carpet"),
}


class Evidence(NamedTuple):
    weight: float
    reason: str


class Views:
    """One map as each of the games would have it. Nothing is worked out until it is asked for."""

    def __init__(self, tile_map: TileMap, options: Options) -> None:
        self.map, self._options = tile_map, options
        self._top_roles = Roles(tile_map, options, TOPDOWN)
        self.player = find_player(tile_map, self._top_roles, options.start)
        self.window = window_on(tile_map, self.player.centre if self.player else None)
        self.floors = [layer for layer in tile_layers(tile_map) if self._is_floor(layer)]
        height = (self.player.bottom - self.player.top) if self.player else 0
        self.jump_height = max(_JUMP_IN_CELLS, min(int(2 * height) // tile_map.tile_height, 16))

    def raster(self, game: str) -> Raster:
        return self.side if game == PLATFORMER else self.top

    @cached_property
    def side(self) -> Raster:
        plain = self._raster(PLATFORMER)
        if plain.footing:
            return plain
        layers = [layer for layer in tile_layers(self.map) if self._could_be_ground(layer, plain)]
        guesses = [
            self._raster(PLATFORMER, [layer])
            for layer in (self._layers_of_shapes(plain) or layers)[:_MOST_GUESSES_TRIED]
        ]
        best = max(guesses, key=self._merit_as_ground, default=plain)
        return best if best.ledges.bit_count() >= _FEWEST_LEDGES_FOR_A_GUESS else plain

    @cached_property
    def top(self) -> Raster:
        plain = Raster(self.map, self._top_roles, self.window)
        shapes = [] if plain.footing else self._layers_of_shapes(plain)
        return self._raster(TOPDOWN, shapes[:1]) if shapes else plain

    def _raster(self, game: str, guessed: Sequence[Layer] = ()) -> Raster:
        roles = Roles(self.map, self._options, game, self.floors, guessed)
        return Raster(self.map, roles, self.window)

    def _is_unlabelled(self, layer: Layer, raster: Raster) -> bool:
        return not layer.is_art and raster.roles.decide(layer, []).role is None

    def _could_be_ground(self, layer: Layer, raster: Raster) -> bool:
        is_full = (self.window.sample(layer) != 0).mean() >= _SHARE_UNDER_A_FLOOR
        return not is_full and layer not in self.floors and self._is_unlabelled(layer, raster)

    def _layers_of_shapes(self, raster: Raster) -> list[Layer]:
        """Return the unlabelled layers of nothing but bare shapes, which seldom serve else."""
        return [
            layer
            for layer in self.map.layers
            if len(layer.objects) >= _FEWEST_SHAPES_FOR_A_GUESS
            and all(_is_bare_shape(thing) for thing, _ in layer.objects)
            and not words_of(layer.label.name) - _PLAIN_LAYER_WORDS
            and self._is_unlabelled(layer, raster)
        ]

    def _merit_as_ground(self, raster: Raster) -> tuple[bool, int]:
        """Prefer a layer that bears the player, and then one with long ledges."""
        start = raster.bit_at(self.player.centre) if self.player else 0
        long_ledges = raster.ledges & raster.ledges << 1 & raster.ledges << 2
        return bool(raster.jump(start, 0) & raster.ledges), long_ledges.bit_count()

    def _is_floor(self, layer: Layer) -> bool:
        """Tell whether a layer called ground lies all about the player, or leaves no sky."""
        if not words_of(layer.label.name) & FLOOR_WORDS or layer.is_int_grid:
            return False
        filled = self.window.sample(layer) != 0
        if self.player:
            column, row = self.window.cell_at(*self.player.centre)
            rows, columns = (slice(max(at - 1, 0), max(at + 2, 0)) for at in (row, column))
            near = filled[rows, columns]
            if near.size == 9 and near.all():
                return True
            if near.size == 9 and not near[1, 1]:
                return False
        return bool(filled.mean() >= _SHARE_UNDER_A_FLOOR)

    @cached_property
    def art(self) -> NDArray[np.int64]:
        """For each cell, a number that stands for the tiles drawn in it, or 0 if none is."""
        found = np.zeros((self.window.rows, self.window.columns), np.int64)
        for layer in tile_layers(self.map):
            found = (found * 65_599 + self.window.sample(layer)) % (2**31 - 1)
        return found

    @cached_property
    def has_backdrop(self) -> bool:
        """Whether something other than tiles may be what is seen in the empty cells."""
        return self.map.format == "ldtk" or any(layer.image for layer in self.map.layers)

    @cached_property
    def reach_by_start(self) -> dict[Point, int]:
        """What a jumping player reaches from each of several ledges, taken from the left."""
        side, found = self.side, {}
        left = side.ledges & ~side.around(side.bits(side.mask("hazard", "enemy", "goal", "crate")))
        # A ledge in the top row has no room to jump, and one by a gap is a poor place to start.
        left &= side.free << side.row
        left = left & side.ledges << 1 & side.ledges >> 1 or left
        for cell in sorted(side.cells(left), key=lambda cell: (cell[0], -cell[1])):
            if left & side.bit(*cell):
                found[cell] = side.jump(side.bit(*cell), self.jump_height)
                left &= ~found[cell]
                if not left or len(found) == _MOST_STARTS_TRIED:
                    break
        return found

    def targets(self, raster: Raster) -> int:
        """Return the cells of all that a player is meant to get to."""
        return raster.bits(raster.mask("coin", "goal", "checkpoint", "enemy")) & raster.free


_PLAIN_LAYER_WORDS = {
    "group",
    "shape",
    "box",
    "boxe",
    "rect",
    "rectangle",
    "physic",
    "static",
    "bound",
}


def _is_bare_shape(thing: MapObject) -> bool:
    label, figure = thing.label, thing.figure
    has_area = figure.points or (figure.width and figure.height)
    is_labelled = label.name or label.class_name or label.properties
    return bool(has_area) and not (is_labelled or thing.gid or thing.text is not None)


def _what_it_holds(views: Views) -> Iterator[Evidence]:
    side = views.side
    held = {
        "ladders": (3.0, "ladder"),
        "one-way platforms": (3.0, "one_way"),
        "moving platforms": (2.0, "platform"),
    }
    found = {name: weight for name, (weight, role) in held.items() if side.mask(role).any()}
    if found:
        yield Evidence(max(found.values()) + len(found) - 1, f"it has {' and '.join(found)}")


def _what_it_is_called(views: Views) -> Iterator[Evidence]:
    layers = [layer for layer in views.map.layers if layer.palette or layer.objects or layer.image]
    names = [label.name for layer in layers for label in layer.context.labels]
    if name := next((name for name in names if words_of(name) & _SIDE_WORDS), None):
        yield Evidence(2.0, f"a layer is called {quoted(name)}")
    elif any(layer.context.has_parallax for layer in views.map.layers):
        yield Evidence(1.5, "a layer has parallax")
    from_above = [name for name in dict.fromkeys(names) if _sign_from_above(words_of(name))]
    if from_above:
        weight = sum(_sign_from_above(words_of(name)) for name in from_above)
        yield Evidence(-min(weight, 2), f"its layers include {listed(from_above[:2])}")


def _sign_from_above(words: frozenset[str]) -> int:
    is_stacked = words & HERO_WORDS and words & {"above", "below", "over", "under"}
    return 2 if is_stacked else int(bool(words & _TOP_WORDS))


def _ground(views: Views) -> Iterator[Evidence]:
    """What is called ground is under the player in both games: beneath its feet, or behind it."""
    side, top, drawn = views.side, views.top, 0
    if views.floors:
        name = quoted(views.floors[0].label.name)
        yield Evidence(-3.0, f"the layer {name} lies under everything, like a floor")
        return
    for layer in tile_layers(views.map):
        if words_of(layer.label.name) & FLOOR_WORDS and not layer.is_art:
            drawn |= side.bits(views.window.sample(layer) != 0)
    floor = drawn & ~top.solid
    edge = floor >> side.row & ~floor
    is_wide = 4 * floor.bit_count() > side.everywhere.bit_count()
    if edge.bit_count() >= 4 and _share(top.solid, edge) > 0.6 and _share(top.solid, drawn) < 0.5:
        yield Evidence(-2.5, "walls close in its ground from above")
        return
    if is_wide and side.footing and _share(side.free, drawn) > 0.7:
        yield Evidence(-2.0, "its ground is not what collides")
        return
    ground = side.solid & (drawn | ~top.solid) if not side.roles.guessed else 0
    place = side.bit_at(views.player.centre) if views.player else 0
    below = sum(place << side.row * rows for rows in range(1, views.jump_height + 1))
    if below & ground and not place & ground:
        yield Evidence(2.5, "the player starts above its ground, rather than within it")
    elif drawn and _share(top.solid, drawn) > 0.7:
        yield Evidence(2.0, "its ground is what collides")
    elif not place and ground & side.ledges << side.row and _share(ground, side.everywhere) < 0.5:
        yield Evidence(1.0, "its ground leaves most of the map open")


def _outline(views: Views) -> Iterator[Evidence]:
    """The ground of a side view is at the bottom, and runs across."""
    side, solid = views.side, views.side.mask("solid", "one_way")
    rows, columns = solid.shape
    if columns >= 1.9 * rows:
        yield Evidence(1.5 if columns >= 2.5 * rows else 0.7, "it is long and low")
    elif 0.7 * rows < columns < 1.4 * rows and rows > 8:
        yield Evidence(-0.5, "it is about square")
    if not side.ledges or rows < 3:
        return
    third, edge = rows // 3, max(rows // 8, 1)
    lean = solid[-third:].mean() - solid[:third].mean()
    lean += solid[-edge:].any(0).mean() - solid[:edge].any(0).mean()
    if lean > 0.25:
        yield Evidence(min(4 * lean, 3.5), "it is solid below and open above")
    elif lean < -0.3:
        yield Evidence(-2.0, "it is more solid above than below")
    elif lean < 0.1:
        yield Evidence(-1.0, "it is no more solid below than above")
    level_faces = np.count_nonzero(solid[1:] != solid[:-1])
    upright_faces = np.count_nonzero(solid[:, 1:] != solid[:, :-1])
    ratio = (level_faces + 4) / (upright_faces + 4)
    if ratio > 1.6:
        yield Evidence(min(ratio - 1, 2.0), "its solids run across, like ledges")
    elif ratio < 1.25:
        yield Evidence(-1.0, "its solids run up and down as much as across")


def _art(views: Views) -> Iterator[Evidence]:
    """A side view is drawn in bands, with sky over earth. A view from above has no direction."""
    art, side = views.art, views.side
    rows, columns = art.shape
    if min(rows, columns) < 6 or not art.any():
        return
    down = _difference(art[: rows // 4], art[-(rows // 4) :])
    across = _difference(art[:, : columns // 4], art[:, -(columns // 4) :])
    if down - across > 0.3:
        # A room seen from above has bands too, since its far wall is drawn.
        yield Evidence(
            1.5 if columns >= 1.5 * rows else 0.5, "its art lies in bands from top to bottom"
        )
    elif _share(side.bits(art != 0), side.free) > 0.95 and not any(
        layer.is_art for layer in views.map.layers
    ):
        yield Evidence(-1.5 if side.ledges else -3.0, "its open space is all drawn, with no sky")
    if side.ledges and not views.has_backdrop and _share(side.bits(art != 0), views.top.free) < 0.4:
        is_bare = _share(side.bits(art != 0), side.ledges) < 0.5 and not side.roles.guessed
        yield from [Evidence(1.5, "there is empty sky over its solids, and no floor")] * is_bare


def _difference(first: NDArray[Any], second: NDArray[Any]) -> float:
    """Return the share of tiles that would have to change for two equal areas to hold the same."""
    counts = Counter(first.ravel().tolist())
    return 1 - (counts & Counter(second.ravel().tolist())).total() / first.size


def _things_at_rest(views: Views) -> Iterator[Evidence]:
    """Under gravity things are put on the ground, rather than against a ceiling or a wall."""
    side, top = views.side, views.top
    # Coins hang in the air in any game.
    things = [each for each in side.things if each.role != "coin" and side.bit_at(each.centre)]
    # So do clouds and torches, and there may be far more of those than of all that acts.
    acting = [thing for thing in things if not thing.is_picture]
    things = acting if len(acting) >= 2 else things
    if len(things) < 2 or not side.footing:
        return
    trust = min(len(things) / 5, 1)
    places = [side.bit_at(thing.centre) for thing in things]
    if 2 * sum(bool(place & side.solid & top.free) for place in places) > len(things):
        yield Evidence(-3.0 * trust, "from the side, its objects would be buried in the ground")
        return
    touches = np.array([_touches(side, thing) for thing in things]).mean(0)
    if (lead := touches[0] - touches[1:].max()) > 0.3:
        yield Evidence(min(5 * lead, 3.5) * trust, "its objects stand on solids")
    elif touches[0] < 0.3 and not all(thing.is_picture for thing in things):
        yield Evidence(-2.0 * trust, "its objects have nothing under them")


def _touches(raster: Raster, thing: Thing) -> list[bool]:
    """Tell whether there is something firm just below, above, left and right of a thing."""
    (x, y), reach = thing.centre, 0.6 * raster.window.cell_height
    spots = (
        (x, thing.bottom + reach),
        (x, thing.top - reach),
        (thing.left - reach, y),
        (thing.right + reach, y),
    )
    return [bool(raster.bit_at(spot) & raster.footing) for spot in spots]


def _start(views: Views) -> Iterator[Evidence]:
    side, player = views.side, views.player
    if not player or not (place := side.bit_at(player.centre)):
        return
    if not place & side.bits(views.art != 0) and views.art.any() and not views.has_backdrop:
        yield Evidence(2.0, "the player starts against an empty sky")
    if not side.around(place) & side.free:
        if place & views.top.free:
            yield Evidence(-3.0, "from the side, the player would be buried")
    elif _touches(side, player)[0]:
        yield Evidence(1.5, "the player stands on a solid")
    elif side.footing:
        column, row = side.window.cell_at(*player.centre)
        below = side.mask("solid", "one_way", "platform")[row:, max(column - 1, 0) : column + 2]
        if not below.any():
            yield Evidence(-3.0, "from the side, the player would fall out of the map")
        elif not below[: views.jump_height + 2].any():
            yield Evidence(-1.0, "from the side, the player would start with a long fall")


def _reach(views: Views) -> Iterator[Evidence]:
    """Compare where a jumping player gets with where a walking one does."""
    side, top = views.side, views.top
    jumped = max(views.reach_by_start.values(), key=int.bit_count, default=0)
    if views.player and (place := side.bit_at(views.player.centre)):
        jumped = side.jump(place | place >> side.row, views.jump_height)
    if not jumped & side.ledges:
        return
    walked = top.walk(jumped, top.free)
    if (targets := views.targets(side) & walked).bit_count() >= 3:
        share = _share(side.around(jumped), targets)
        if share >= 0.8:
            yield Evidence(1.0, "jumping reaches its coins, goals and enemies")
        elif share < 0.4:
            yield Evidence(-1.5, "walking reaches coins, goals or enemies that jumping does not")
            return
    ledges = side.ledges & walked
    heights = {row for _, row in side.cells(ledges)}
    if len(heights) >= 3 and max(heights) - min(heights) > views.jump_height:
        share = _share(jumped, ledges)
        if share >= 0.8:
            yield Evidence(1.0, "jumping reaches nearly all of its ledges")
        elif share < 0.4:
            yield Evidence(-1.5, "jumping reaches few of its ledges")


def _share(part: int, whole: int) -> float:
    return (part & whole).bit_count() / max(whole.bit_count(), 1)


_TESTS = (
    _what_it_holds,
    _what_it_is_called,
    _ground,
    _outline,
    _art,
    _things_at_rest,
    _start,
    _reach,
)


def _evidence(views: Views) -> list[Evidence]:
    # Rounded, so that the last bits of a sum cannot tip a verdict on one machine and not another.
    found = (each for test in _TESTS for each in test(views))
    return [Evidence(round(float(weight), 2), reason) for weight, reason in found]


def _total(evidence: Iterable[Evidence]) -> float:
    return round(sum(each.weight for each in evidence), 2)


def _is_sure(evidence: list[Evidence]) -> bool:
    sides = [abs(_total(each for each in evidence if each.weight * sign > 0)) for sign in (1, -1)]
    # Slight signs tend to come together, so a few of them are not yet proof.
    sign = 1 if _total(evidence) >= 0 else -1
    margin = _SURE_MARGIN + all(each.weight * sign < _STRONG for each in evidence)
    return max(sides) >= max(min(sides) + margin, min(sides) * _SURE_FACTOR)


def choose_game(
    views: Views, options: Options, others: Iterable[TileMap], warnings: list[Problem]
) -> tuple[str, list[str]]:
    """Return the game and the reasons for it. `others` are the levels of the same project."""
    if stated := _stated_game(views.map, options, warnings):
        return stated[0], [stated[1]]
    evidence = _evidence(views)
    borrowed = [] if _is_sure(evidence) else list(_other_levels(others, options))
    evidence += borrowed
    # A project is one game, so its other levels count double, although not towards being sure.
    game, sign = (PLATFORMER, 1) if _total(evidence + borrowed) >= 0 else (TOPDOWN, -1)
    evidence.sort(key=lambda each: -abs(each.weight))
    why = [reason for weight, reason in evidence if weight * sign > 0] or ["the default"]
    why += [f"although {reason}" for weight, reason in evidence if weight * sign < 0]
    if not _is_sure(evidence) or _total(evidence) * sign < 0 or views.raster(game).roles.guessed:
        other = TOPDOWN if game == PLATFORMER else PLATFORMER
        remedy = f"choose with --genre {game} or --genre {other}, or give the map a 'game' property"
        message = f"the game is taken to be {game!r}, on weak evidence; {remedy}"
        warnings.append(Problem(views.map.location, message))
    return game, why


def _other_levels(others: Iterable[TileMap], options: Options) -> Iterator[Evidence]:
    totals = [_total(_evidence(Views(each, options))) for each in others]
    if totals and (mean := round(sum(totals) / len(totals), 2)):
        seen = "the side" if mean > 0 else "above"
        yield Evidence(min(max(mean, -3), 3), f"its project's other levels are seen from {seen}")


def _stated_game(
    tile_map: TileMap, options: Options, warnings: list[Problem]
) -> tuple[str, str] | None:
    if options.given.genre:
        return options.given.genre, "the option 'genre'"
    properties = {name.casefold(): value for name, value in tile_map.label.properties.items()}
    if properties.get("game") is not None:
        spelling = str(properties["game"])
        if game := as_genre(spelling):
            return game, "the map's property 'game'"
        remedy = suggest(spelling, (PLATFORMER, TOPDOWN))
        message = f"the property 'game' is ignored, as it is {quoted(spelling)}; {remedy}"
        warnings.append(Problem(tile_map.location, message))
    if options.project.genre:
        return options.project.genre, options.project.source
    if options.given.rates.get("gravity"):
        return PLATFORMER, "the option 'gravity'"
    # An old file gives every value as text, and "0" is then no gravity.
    if properties.get("gravity") and as_number(properties["gravity"]) != 0:
        return PLATFORMER, "the map's property 'gravity'"
    if options.project.rates.get("gravity"):
        return PLATFORMER, f"the gravity in {options.project.source}"
    return None
