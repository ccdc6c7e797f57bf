"""Random scenes with polygons, segments and tile grids."""

from loaders import Box, Piece, Polygon, TileGrid
from tests.ecs.scenes import BOUNCE, DIE, PUSH, SLIDE, STOP, Scene
from tests.twin import MAX_SPEED, Acceleration, Collider, Position, Velocity


def hull(points):
    def chain(ordered):
        kept = []
        for x, y in ordered:
            while len(kept) > 1:
                (ax, ay), (bx, by) = kept[-2:]
                if (bx - ax) * (y - ay) > (by - ay) * (x - ax):
                    break
                kept.pop()
            kept.append((x, y))
        return kept[:-1]

    return chain(sorted(points)) + chain(sorted(points, reverse=True))


def polygon(points):
    left, top = map(min, zip(*points, strict=True))
    return Polygon([(x - left, y - top) for x, y in points])


class Shards(Scene):
    """The usual arena, strewn with polygons and segments."""

    population = (8, 22)
    shaped_share = 0.45
    extents = (1, 2, 3, 5, 8, 8, 16, 16, 30)

    def polygon(self, extent):
        # A coarse lattice gives upright edges, 45 degrees and corners that meet exactly.
        step = self.pick(1, 1, max(extent // 2, 1), extent)
        lattice = range(0, extent + 1, step)
        points = {(self.pick(*lattice), self.pick(*lattice)) for _ in range(self.pick(2, 3, 4, 9))}
        if len(points) < 2:
            return self.polygon(extent)
        return polygon(hull(points)[:: self.pick(1, -1)])

    def shape(self):
        return self.polygon(self.pick(*self.extents))

    def shaped(self, shape):
        size = {"width": max(shape.width, 1), "height": max(shape.height, 1)}
        return self.collider()._replace(shape=shape, **size)

    def spawn(self):
        if self.chance(self.shaped_share):
            self.world.spawn(self.place(), self.shaped(self.shape()))
        else:
            super().spawn()

    def ask(self):
        shaped = [entity for entity in self.world.entities() if self.is_shaped(entity)]
        return super().ask() + [self.aim_at(entity) for entity in shaped for _ in range(3)]

    def aim_at(self, entity):
        """Cast a ray from close by through a point of the shape's box, often a corner."""
        components = self.world.components(entity)
        (x, y), (width, height, *_) = components[Position], components[Collider]
        x += self.pick(0, width, self.between(0, width))
        y += self.pick(0, height, self.between(0, height))
        reach = self.pick(2, 6, 20)
        dx, dy = self.between(-reach, reach), self.between(-reach, reach)
        ends = x - dx, y - dy, x + 3 * dx, y + 3 * dy
        return "ray", ends, self.world.raycast(*ends)

    def is_shaped(self, entity):
        return self.world.components(entity).get(Collider, Collider(1, 1)).shape is not None

    def steer(self, entity):
        if not self.is_shaped(entity):
            super().steer(entity)

    def resize(self, entity):
        if Velocity in self.world.components(entity):
            super().resize(entity)
        else:
            self.world.set(entity, self.pick(self.collider(), self.shaped(self.shape())))

    def set_anything(self, entity):
        (self.resize if self.is_shaped(entity) else super().set_anything)(entity)


class Pinball(Shards):
    """Small bouncers, half of them falling, with room to fly."""

    side = 64
    sizes = (1, 1, 2, 3, 5)
    responses = (BOUNCE,)
    extents = (8, 16, 30, 50)
    population = (10, 16)
    top_speeds = (100, 250, 700, 700, 1500)
    static_share = sensor_share = 0.03
    oddity_share = 0.15

    def shape(self):
        extent = self.pick(*self.extents)
        points = [(0, self.between(0, extent)), (extent, self.between(0, extent))]
        turned = [point[::-1] for point in points]
        return self.pick(polygon(points), polygon(turned), self.polygon(extent))


class Tiles(Shards):
    shaped_share = 0.12

    def build_walls(self):
        super().build_walls()
        self.world.spawn(self.at(0, 0), self.shaped(self.shape()))

    def piece(self, size):
        shape = self.pick(self.polygon(size), Box(self.between(1, size), self.between(1, size)))
        return Piece(
            self.between(0, size - shape.width), self.between(0, size - shape.height), shape
        )

    def shape(self):
        size = self.pick(2, 4, 8)
        width, height = size + self.pick(0, 0, 3), size
        odd_tiles = [[self.piece(size) for _ in range(self.pick(1, 1, 2))] for _ in range(3)]
        # With over 256 tiles a cell takes two bytes.
        tiles = [[]] * self.pick(1, 300) + [[Piece(0, 0, Box(width, height))], *odd_tiles]
        choices = [0] * 9 + list(range(len(tiles) - 4, len(tiles)))
        rows, columns = self.between(1, 7), self.between(1, 7)
        cells = [self.random.choices(choices, k=columns) for _ in range(rows)]
        return TileGrid(cells, width, height, tiles)


class Hills(Shards):
    """Walkers under gravity on unbroken ground of many gradients."""

    side = 96
    population = (3, 8)
    ticks = (40, 90)
    sizes = (1, 3, 6)
    responses = (SLIDE,) * 9 + (BOUNCE, STOP, DIE, PUSH)
    top_speeds = (100, 250, 250, 700)
    writes_per_pause = (1, 3)

    def build_walls(self):
        super().build_walls()
        x, y = 0, 60
        while x < self.side:
            run = self.pick(4, 8, 16)
            rise = self.pick(0, 1, -1, run, -run, run // 2, -run // 2, self.between(-12, 12))
            ground = [(0, 0), (run, rise), (run, 20), (0, 20)][: self.pick(2, 4, 4)]
            collider = self.shaped(polygon(ground))._replace(response=SLIDE, sensor=False, layer=1)
            self.world.spawn(self.at(x, y + min(rise, 0)), collider)
            x, y = x + run, y + rise

    def spawn(self):
        place = self.at(self.between(0, 90), self.between(20, 50))
        fall = Acceleration(self.pick(0, 0, 0, 20, -20), self.pick(50, 50, 13, 120), 600)
        self.world.spawn(place, self.collider(), self.velocity(), fall)


class Caves(Shards):
    """A few bodies among full tiles, some inside them, so that most walks meet the grid alone."""

    side = 80
    population = (4, 9)
    sizes = (1, 3, 6, 8, 11)
    responses = (SLIDE,) * 6 + (BOUNCE, STOP)
    top_speeds = (100, 250, 700, 1500)
    shaped_share = static_share = 0
    sensor_share = 0.03

    def build_walls(self):
        super().build_walls()
        cells = [self.random.choices((0, 0, 0, 1), k=10) for _ in range(10)]
        grid = TileGrid(cells, 8, 8, [[], [Piece(0, 0, Box(8, 8))]])
        self.world.spawn(self.at(0, 0), Collider(80, 80, shape=grid))


class Ledges(Caves):
    """Tiles so large and few that a patch has room for all those near a body."""

    side = 160
    population = (6, 14)
    sizes = (2, 6, 10, 20)
    responses = (SLIDE,) * 8 + (BOUNCE, STOP, DIE, PUSH)

    def build_walls(self):
        cells = [self.random.choices((0, 0, 0, 0, 1), k=5) for _ in range(4)] + [[1] * 5]
        grid = TileGrid(cells, 32, 32, [[], [Piece(0, 0, Box(32, 32))]])
        self.world.spawn(self.at(0, 0), Collider(160, 160, shape=grid))
        for x in (-8, 160):
            self.world.spawn(self.at(x, -80), Collider(8, 240))

    def spawn(self):
        place = self.at(self.between(0, 150), self.between(60, 120))
        self.world.spawn(place, self.collider(), self.velocity(), Acceleration(0, 60, 900))


class Ridges(Hills):
    """Walkers that fall so slowly that only hugging takes them down from a peak or off a ledge."""

    population = (2, 4)
    responses = (SLIDE,)
    sensor_share = oddity_share = 0
    writes_per_pause = (0, 0, 1)

    def build_walls(self):
        falling, rising = polygon([(0, 0), (8, 8), (0, 8)]), polygon([(8, 0), (8, 8), (0, 8)])
        shapes = [Box(8, 8), falling, rising, polygon([(0, 0), (8, 2), (8, 8), (0, 8)])]
        row = self.random.choices(range(len(shapes)), k=12)
        if self.chance(0.7):
            tiles = [[Piece(0, 0, shape)] for shape in shapes]
            grid = TileGrid([row, [0] * 12], 8, 8, tiles)
            self.world.spawn(self.at(0, 60), Collider(96, 16, shape=grid))
        else:
            for column, tile in enumerate(row):
                shape = shapes[tile] if tile else None
                self.world.spawn(self.at(8 * column, 60), Collider(8, 8, shape=shape))

    def spawn(self):
        size, speed = self.pick(*self.sizes), self.pick(-1, 1) * self.pick(60, 100, 300)
        body = Collider(size, size), Velocity(speed, 0), Acceleration(0, self.pick(1, 3, 30), 600)
        self.world.spawn(self.at(self.between(0, 90), 60 - size), *body)


class Vast(Shards):
    """Edges of a million pixels and speeds at the limit, where a product could overflow."""

    side = 400
    population = (2, 4)
    ticks = (1, 2)
    shaped_share = 0
    responses = (BOUNCE, BOUNCE, SLIDE)
    top_speeds = (4000,) * 4 + (30_000,) * 7 + (MAX_SPEED,)

    def build_walls(self):
        far = 1_000_000 - self.between(0, 3), 1_000_000 - self.between(0, 900_000)
        for points in ([(0, 0), far], [(0, far[0]), (far[1], 0), far[::-1]]):
            shape = polygon(points)
            middle = self.at(200 - shape.width // 2, 200 - shape.height // 2)
            self.world.spawn(middle, self.shaped(shape))

    def acceleration(self):
        return Acceleration(*self.velocity())


class Rubble(Shards):
    side = 260
    population = (150, 200)
    ticks = (30, 40)
    extents = (3, 8, 16, 16, 30, 30, 200)
    shaped_share = 0.3


SMALL_SCENES = (Shards, Pinball, Tiles, Hills, Caves, Ledges, Ridges, Vast)
LARGE_SCENES = (Rubble,)
