"""Hold out against a horde that finds its way round the walls, which your shots dig away."""

import numpy as np
from PIL import Image, ImageDraw

import ecs
import ecs.play
from ecs import Collider, Position, Response, Soft, Sprite, Timer, Transient, Velocity
from ecs.render import Caption, Theme
from loaders import Box, Entity, Level, Piece, TileGrid

CELL, COLUMNS, ROWS, SIZE = 16, 128, 96, 10
FLOOR, ROCK, BEDROCK = range(3)
WALLS, HEROES, FOES, SHOTS, GEMS = 1, 2, 4, 8, 16
HERO_FRAME, FOE_FRAME, GEM_FRAME, SHOT_FRAME = 0, 1, 3, 4
WALKER = ecs.Navigator(SIZE, SIZE, CELL, mask=WALLS)


class Hero(ecs.Component):
    health: int = 20
    heading: int = 0
    firing: bool = False


class Foe(ecs.Component):
    speed: int


class Shot(ecs.Component):
    pass


class Gem(ecs.Component):
    pass


class Cave(ecs.Resource):
    grid: int
    cracks: ecs.Array[ROWS, COLUMNS]


def lair(world):
    """Return a place on an empty cell, out of the hero's sight."""
    hero = world.center(world.first(Hero))
    while True:
        column, row = world.randint(0, COLUMNS - 1), world.randint(0, ROWS - 1)
        x, y = (
            CELL * column + world.randint(0, CELL - SIZE),
            CELL * row + world.randint(0, CELL - SIZE),
        )
        far = max(abs(x - hero.x), abs(y - hero.y)) > 340
        if far and world.tile(world.resource(Cave).grid, column, row) == FLOOR:
            return Position(x, y)


@ecs.on_act(Foe)
def hunt(world, foe):
    here, hero = world.center(foe), world.first(Hero)
    x, y, distance = world.waypoint(WALKER, here, hero)
    if distance <= CELL:
        x, y = world.center(hero)
    way = ecs.scale_to(x - here.x, y - here.y, world.get(foe, Foe).speed)
    frame = FOE_FRAME + (world.tick + foe) // 8 % 2
    world.set(foe, Velocity(way.x, way.y), Sprite(frame, way.x < 0))


@ecs.every(2)
def shoot(world):
    body = world.first(Hero)
    hero, (x, y) = world.get(body, Hero), world.center(body)
    if hero.firing:
        angle = hero.heading + world.randint(-12, 12)
        speed = Velocity(ecs.cosine(angle, 700), ecs.sine(angle, 700))
        box = Collider(2, 2, Response.DIE, layer=SHOTS, mask=WALLS | FOES)
        world.spawn(Shot(), Position(x, y), speed, box, Transient(45), Sprite(SHOT_FRAME))


@ecs.on_hit(Shot)
def strike(world, shot, hit):
    cave, cell = world.resource(Cave), world.cell_hit(shot, hit)
    if cell is not None and world.tile(cave.grid, cell.x, cell.y) == ROCK:
        cave.cracks[cell.y, cell.x] += 1
        if cave.cracks[cell.y, cell.x] == 3:
            world.set_tile(cave.grid, cell.x, cell.y, FLOOR)
    elif world.has(hit.other, Foe):
        world.add_score(1)
        if world.randint(1, 15) == 1:
            box = Collider(8, 8, layer=GEMS, mask=HEROES, sensor=True)
            world.spawn(
                Gem(), world.get(hit.other, Position), box, Transient(900), Sprite(GEM_FRAME)
            )
        world.set(hit.other, lair(world))  # So the horde never thins.


@ecs.on_enter(Gem)
def heal(world, gem, contact):
    world.edit(contact.other, Hero).health += 1
    world.despawn(gem)


@ecs.on_hit(Hero)
def be_bitten(world, body, hit):
    # While the timer runs, the hero cannot be hurt again.
    if world.has(hit.other, Foe) and not world.has(body, Timer):
        hero = world.edit(body, Hero)
        hero.health -= 1
        world.set(body, Timer(30))
        if hero.health == 0:
            world.finish(ecs.Outcome.LOST)


def steer(world, body, x, y, firing):
    hero, way = world.get(body, Hero), ecs.scale_to(x, y, 170)
    heading = ecs.angle_of(x, y) if (x or y) and not (firing and hero.firing) else hero.heading
    world.set(body, Hero(hero.health, heading, firing), Velocity(way.x, way.y))
    world.set(body, Sprite(HERO_FRAME, 90 < heading < 270))


@ecs.every(6)
def back_away(world):
    body = world.first(Hero)
    for foe in world.nearest(body, Foe):
        here, there = world.center(body), world.center(foe)
        world.edit(body, Hero).heading = ecs.angle_of(there.x - here.x, there.y - here.y)
        near = max(abs(here.x - there.x), abs(here.y - there.y)) < 50
        steer(world, body, near * (here.x - there.x), near * (here.y - there.y), True)


def setup(world, level, foes):
    world.resource(Cave).grid, body = world.query()
    box = Collider(SIZE, SIZE, layer=HEROES)
    world.set(body, Hero(), Velocity(0, 0), box, ecs.Nudge(4), Sprite(HERO_FRAME))
    speeds, box = 60 + np.arange(foes) % 40, Collider(SIZE, SIZE, layer=FOES)
    world.spawn_many(Foe(speeds), Velocity(0, 0), box, Soft(), Sprite(FOE_FRAME))


def start(world):
    for foe in world.query(Foe):
        world.set(foe, lair(world))


def picture(side, colour, eyes=False, step=0):
    image = Image.new("RGBA", (side, side))
    pen = ImageDraw.Draw(image)
    pen.ellipse((0, step, side - 1, side - 1), colour, "#10131c")
    for x in (side // 2 - 1, side - 3) if eyes else ():
        pen.rectangle((x, 3 + step, x, 5 + step), "white")
    return image


class HordeTheme(Theme):
    viewport = 640, 400
    sprites = (
        picture(12, "#4cc9f0", eyes=True),
        *(picture(SIZE, "#d6455d", eyes=True, step=step) for step in (0, 1)),
        picture(8, "#7ae582"),
        picture(5, "#ffd166"),
    )

    def view(self, world):
        return self.view_of(world, world.first(Hero))

    def caption(self, world):
        return Caption(f"Health {world.get(world.first(Hero), Hero).health}")


def cave():
    cells, random = np.zeros((ROWS, COLUMNS), int), np.random.RandomState(5)
    for row, column, length in random.randint((0, 0, 4), (ROWS, COLUMNS, 16), (150, 3)):
        cells[
            row : row + (length if length % 2 else 1),
            column : column + (1 if length % 2 else length),
        ] = ROCK
    cells[ROWS // 2 - 2 : ROWS // 2 + 3, COLUMNS // 2 - 2 : COLUMNS // 2 + 3] = FLOOR
    cells[[0, -1]] = cells[:, [0, -1]] = BEDROCK
    block = [Piece(0, 0, Box(CELL, CELL))]
    return Entity("wall", 0, 0, TileGrid(cells, CELL, CELL, [[], block, block]), {"layer": WALLS})


HERO = Entity("hero", CELL * COLUMNS // 2, CELL * ROWS // 2)
LEVEL = Level(width=CELL * COLUMNS, height=CELL * ROWS, tick_ms=16, entities=[cave(), HERO])
KEYS = ecs.play.ControlScheme(
    [Hero],
    lambda world, body, keys: steer(world, body, keys.x, keys.y, "space" in keys),
    help="Arrows: walk    Space: shoot, and keep your aim",
)
GAME = ecs.Game(
    setup=setup,
    settings={"foes": 2000},
    start=start,
    systems=[hunt, shoot, strike, heal, be_bitten],
    autopilot=[back_away],
    theme=HordeTheme,
    controls=[KEYS],
)

if __name__ == "__main__":
    ecs.play.play(LEVEL, game=GAME)
