"""Random scenes that are rich in contacts, and a script of writes and queries to play on them.

A scene is played on one world at a time. Its choices depend only on the seed and on what the world
answers, so two worlds that follow the same rules are given the same calls.
"""

import random

from tests.twin import (
    ALL_LAYERS,
    MAX_COORDINATE,
    MAX_SPEED,
    Acceleration,
    Collider,
    Period,
    Position,
    Response,
    Transient,
    Velocity,
)

SLIDE, BOUNCE, STOP, DIE, PUSH = Response
TOP_LAYER = 1 << 31


def clamp(coordinate):
    return max(-MAX_COORDINATE, min(MAX_COORDINATE, coordinate))


class Scene:
    """A tight walled arena with a bit of everything. The other scenes vary it."""

    side = 48  # Of the square in which bodies are placed.
    population = (6, 24)
    ticks = (20, 50)
    writes_per_pause = (0, 0, 1, 2, 4)
    sizes = (1, 2, 4, 4, 4, 7, 8, 8, 8, 13, 16)
    top_speeds = (100,) * 12 + (250,) * 5 + (700, 700, 4000)
    responses = (SLIDE,) * 5 + (BOUNCE,) * 6 + (PUSH, PUSH, STOP, DIE)
    static_share = 0.15
    sensor_share = 0.12
    oddity_share = 0.12  # Of each of: one-way, own layers, period, acceleration.

    def __init__(self, world, seed):
        self.world = world
        self.random = random.Random(f"{type(self).__name__} {seed}")
        self.origin = self.choose_origin()
        self.saved = None

    def play(self):
        """Yield what the world answers at each step: its events after a run, or to queries."""
        self.build()
        ticks_left = self.between(*self.ticks)
        while ticks_left:
            ticks = min(ticks_left, self.pick(1, 1, 2, 3, 5, 8, 13, 25))
            ticks_left -= ticks
            yield self.world.run(ticks)
            for _ in range(self.pick(*self.writes_per_pause)):
                self.write()
            # Not at every pause: a query may refresh a cache that would otherwise be stale.
            if self.chance(0.25):
                yield self.ask()

    def pick(self, *options):
        return self.random.choice(options)

    def between(self, low, high):
        return self.random.randint(low, high)

    def chance(self, share):
        return self.random.random() < share

    def choose_origin(self):
        far = self.between(-90_000_000, 90_000_000)
        return self.pick(0, -self.side // 2, far), self.pick(0, -self.side // 2, -far // 3)

    def at(self, x, y):
        return Position(clamp(self.origin[0] + x), clamp(self.origin[1] + y))

    def build(self):
        self.build_walls()
        for _ in range(self.between(*self.population)):
            self.spawn()

    def build_walls(self):
        side, thickness = self.side, self.pick(1, 4, 32)
        for offset in (-thickness, side):
            length = side + 2 * thickness
            self.world.spawn(self.at(-thickness, offset), Collider(length, thickness))
            self.world.spawn(self.at(offset, -thickness), Collider(thickness, length))

    def place(self):
        # A coarse lattice lines boxes up, so that they touch and meet corner to corner.
        step = self.pick(1, 4, 8)
        return self.at(*(self.random.randrange(0, self.side - 4, step) for _ in range(2)))

    def speed(self, top):
        round_speed = 50 * self.between(-top // 50, top // 50)
        return self.pick(0, round_speed, self.between(-top, top), self.between(-top, top))

    def velocity(self):
        top = self.pick(*self.top_speeds)
        return Velocity(self.speed(top), self.speed(top))

    def acceleration(self):
        x, y = self.pick(0, 0, self.between(-60, 60)), self.pick(50, 7, self.between(-150, 150))
        return Acceleration(x, y, self.pick(MAX_SPEED, MAX_SPEED, 400, self.between(1, 200)))

    def period(self):
        return Period(self.pick(1, 2, 2, 3, 4, 7, 20))

    def transient(self):
        return Transient(self.between(1, 25))

    def mask(self):
        return self.pick(ALL_LAYERS, 1, 2, 3, TOP_LAYER, TOP_LAYER | 1, ALL_LAYERS - 1)

    def collider(self):
        has_own_layers = self.chance(self.oddity_share)
        return Collider(
            self.pick(*self.sizes),
            self.pick(*self.sizes),
            self.pick(*self.responses),
            layer=self.pick(1, 2, 3, TOP_LAYER) if has_own_layers else 1,
            mask=self.mask() if has_own_layers else ALL_LAYERS,
            one_way=self.chance(self.oddity_share),
            sensor=self.chance(self.sensor_share),
        )

    def spawn(self):
        shares = (
            (self.collider, 0.96),
            (self.velocity, 1 - self.static_share),
            (self.acceleration, self.oddity_share * 2),
            (self.period, self.oddity_share * 2),
            (self.transient, self.oddity_share / 2),
        )
        self.world.spawn(self.place(), *(make() for make, share in shares if self.chance(share)))

    def write(self):
        if not self.world.entities() or self.chance(0.22):
            self.spawn()
        elif self.chance(0.1):
            self.save_or_restore()
        else:
            edits = (self.world.despawn, self.teleport, self.steer, self.resize, self.set_anything)
            self.pick(*edits, *edits, self.remove_anything, self.replace)(self.anyone())

    def anyone(self):
        return self.pick(*self.world.entities())

    def save_or_restore(self):
        if self.saved is not None and self.chance(0.7):
            self.world.restore(self.saved)
        else:
            self.saved = self.world.snapshot()

    def teleport(self, entity):
        """To anywhere, or to just where it touches somebody's top, left side or corner."""
        x, y = self.world.components(self.anyone())[Position]
        width, height, *_ = self.world.components(entity).get(Collider, (1, 1))
        x, y = self.pick((x, y - height), (x - width, y), (x - width, y - height))
        self.world.set(entity, self.pick(self.place(), Position(clamp(x), clamp(y))))

    def steer(self, entity):
        self.world.set(entity, self.velocity())

    def resize(self, entity):
        fresh = self.collider()
        collider = self.world.components(entity).get(Collider, fresh)
        self.world.set(entity, collider._replace(width=fresh.width, height=fresh.height))

    def set_anything(self, entity):
        makers = (self.collider, self.velocity, self.acceleration, self.period, self.transient)
        self.world.set(entity, *(make() for make in self.random.sample(makers, self.pick(1, 1, 2))))

    def remove_anything(self, entity):
        kinds = [kind for kind in self.world.components(entity) if kind is not Position]
        if kinds:
            self.world.remove(entity, self.pick(*kinds))

    def replace(self, entity):
        """The same body in the same slot, which only its generation tells apart."""
        components = self.world.components(entity)
        self.world.despawn(entity)
        self.world.spawn(*components.values())

    def ask(self):
        entities = self.world.entities()
        answers = [("grounded", entity) for entity in entities if self.world.grounded(entity)]
        return answers + [answer for _ in range(4) if entities for answer in self.ask_about_space()]

    def ask_about_space(self):
        start, end = self.landmark(), self.landmark()
        end = self.pick(end, end, start, (start[0], end[1]), (end[0], start[1]))
        size = self.pick(1, 3, 20, 5000), self.pick(1, 3, 20, 5000)
        mask, ignore = self.pick(ALL_LAYERS, self.mask()), self.pick(None, self.anyone())
        return [
            ("point", start, mask, self.world.at_point(*start, mask)),
            ("box", start, size, mask, self.world.in_box(*start, *size, mask)),
            ("ray", start, end, mask, ignore, self.world.raycast(*start, *end, mask, ignore)),
        ]

    def landmark(self):
        """A point on or near a corner, where open and closed edges differ, or one far away."""
        components = self.world.components(self.anyone())
        sizes = components.get(Collider, (0, 0))[:2]
        spread = self.pick(0, 1, 1, 6, 6, 40, 40, MAX_COORDINATE)
        return tuple(
            clamp(start + self.pick(0, size) + self.between(-spread, spread))
            for start, size in zip(components[Position], sizes, strict=True)
        )


class Billiards(Scene):
    """Swaps and waits between bouncers of many periods, some of them falling."""

    responses = (BOUNCE,)
    static_share = 0.05
    sensor_share = 0.03
    oddity_share = 0.2


class Tripwires(Scene):
    """Half of everything is a sensor, and a lot is written between ticks."""

    sensor_share = 0.5
    static_share = 0.3
    writes_per_pause = (0, 2, 5, 9)


class Lifts(Scene):
    """Stacks that stand exactly on pushers, among ledges that scrape them off."""

    side = 64
    population = (0, 8)
    static_share = 0.6
    responses = (SLIDE,) * 12 + (STOP, STOP, BOUNCE, PUSH, DIE)
    top_speeds = (100, 100, 250, 700)

    def build(self):
        self.build_walls()
        levels = [self.between(30, 60) for _ in range(2)]
        parts = [part for _ in range(self.between(1, 4)) for part in self.lift(self.pick(*levels))]
        self.random.shuffle(parts)
        for part in parts:
            self.world.spawn(*part)
        for _ in range(self.between(*self.population)):
            self.spawn()

    def lift(self, top):
        x, width = self.between(0, 40), self.pick(12, 24)
        lift = Collider(width, 4, PUSH, one_way=self.chance(0.3))
        yield self.at(x, top), lift, self.velocity(), Period(self.pick(1, 1, 1, 2))
        for _ in range(self.between(1, 3)):
            yield from self.stack(x + self.between(-4, width - 2), top)

    def stack(self, x, top):
        for _ in range(self.between(1, 4)):
            # Few heights, so that a crate often bridges two stacks, or a stack and a ledge.
            crate = self.collider()._replace(width=self.pick(5, 8, 12), height=self.pick(4, 4, 8))
            x, top = x + self.between(-3, 3), top - crate.height
            velocity = Velocity(self.pick(0, 0, self.speed(150)), 0)
            yield self.at(x, top), crate, velocity, Acceleration(0, self.pick(0, 50, 50, 120))
            if self.chance(0.15):
                yield self.at(x + crate.width + self.between(0, 3), top), Collider(4, 4)


class Presses(Scene):
    """Pushers that drive branching rows of crates into the walls and into each other."""

    side = 36
    population = (8, 20)
    sizes = (4, 4, 8, 8, 12)
    responses = (SLIDE,) * 6 + (PUSH,) * 5 + (BOUNCE, BOUNCE, STOP, DIE)
    top_speeds = (100, 250, 250, 700)
    static_share = 0.08
    writes_per_pause = (0, 1, 3, 6)

    def place(self):
        return self.at(*(4 * self.between(0, 7) for _ in range(2)))


class Bullets(Scene):
    """Few bodies, far apart or walled in, at speeds up to the limit."""

    side = 400
    population = (4, 8)
    ticks = (2, 5)
    sizes = (1, 2, 8, 60, 150, 300)
    top_speeds = (100, 100, 4000, 4000, 4000, 30_000, 30_000, 30_000, MAX_SPEED)
    static_share = 0.3


class Brink(Scene):
    """An open scene at the coordinate limit, over which bodies walk, are shoved and ride."""

    responses = (SLIDE, SLIDE, BOUNCE, BOUNCE, PUSH, PUSH, STOP, DIE)

    def choose_origin(self):
        edges = (-MAX_COORDINATE, MAX_COORDINATE - self.side + 8)
        return self.pick(*edges, *edges, 0), self.pick(*edges, *edges, 0)

    def build_walls(self):
        pass


class Sparse(Scene):
    """Long quiet stretches between contacts, in which a stale pair list would go unnoticed."""

    side = 120
    population = (2, 9)
    ticks = (100, 250)
    writes_per_pause = (0, 0, 0, 0, 1)
    responses = (BOUNCE,) * 8 + (SLIDE, PUSH)
    sizes = (2, 8, 16, 30)
    top_speeds = (100, 100, 100, 250)
    oddity_share = 0.08


class Quiet(Sparse):
    """Few movers and nothing that counts ticks, so that they drift many ticks at once."""

    side = 200
    population = (3, 14)
    ticks = (150, 300)
    static_share = 0.65
    writes_per_pause = (0, 0, 1, 2)
    responses = (BOUNCE,) * 6 + (SLIDE, PUSH, PUSH, DIE)
    top_speeds = (50, 100, 100, 250, 700)

    def acceleration(self):
        return self.collider()

    period = transient = acceleration

    def set_anything(self, entity):
        self.steer(entity)


class Zones(Scene):
    """Slow bodies that start inside large statics, both sensors and solids, and drift out."""

    population = (2, 6)
    ticks = (60, 120)
    writes_per_pause = (0, 0, 0, 1)
    sizes = (1, 2, 4)
    top_speeds = (50, 100, 250)
    static_share = 0

    def build(self):
        super().build()
        for _ in range(self.between(2, 5)):
            width, height = self.between(6, 30), self.between(6, 30)
            self.world.spawn(
                self.place(),
                self.collider()._replace(width=width, height=height, sensor=self.chance(0.6)),
            )


class Crowd(Scene):
    """Like bouncers at like speeds, and a few bullets that outrun them."""

    side = 260
    population = (150, 300)
    ticks = (30, 60)
    sizes = (8,)
    top_speeds = (100,) * 60 + (3000,)
    responses = (BOUNCE,)
    static_share = sensor_share = 0.01
    oddity_share = 0.01


class MixedSizes(Scene):
    side = 400
    population = (150, 220)
    ticks = (30, 40)
    sizes = (1, 2, 3, 5, 8, 9, 15, 16, 17, 31, 33, 64) * 3 + (130, 300, 2500)


class TwoClusters(Scene):
    side = 110
    population = (150, 200)
    ticks = (30, 40)

    def build(self):
        near = self.origin
        # A power of two apart is what a hashed grid is most likely to fold onto the same cells.
        gap = self.pick(1 << 16, 1 << 22, 7_654_321)
        self.origins = near, (near[0] + gap, near[1] - self.pick(0, gap))
        for origin in self.origins:
            self.origin = origin
            self.build_walls()
        for _ in range(self.between(*self.population)):
            self.spawn()

    def place(self):
        self.origin = self.pick(*self.origins)
        return super().place()


class Bricks(Scene):
    """Mostly statics, some of which die."""

    side = 240
    population = (300, 400)
    ticks = (40, 60)
    static_share = 0.88
    responses = (BOUNCE, BOUNCE, BOUNCE, DIE, SLIDE)
    top_speeds = (100, 250, 250, 700, 4000)


class Pile(Scene):
    """Everybody starts on one spot, so that every pair is a near pair."""

    side = 90
    population = (150, 170)
    ticks = (30, 32)
    sizes = (8, 8, 13)
    top_speeds = (100,) * 10 + (250,)
    sensor_share = 0.04

    def place(self):
        return self.at(self.between(40, 43), self.between(40, 43))


class Churn(Scene):
    side = 180
    population = (150, 200)
    ticks = (30, 40)
    writes_per_pause = (1, 20, 60, 120)
    oddity_share = 0.2


class Rain(Scene):
    """Everybody starts slow and speeds up, outgrowing whatever margin was set for them."""

    side = 220
    population = (150, 180)
    ticks = (35, 50)
    top_speeds = (50,)

    def spawn(self):
        fall = Acceleration(self.pick(0, 0, 0, -9), self.pick(10, 25, 50))
        self.world.spawn(self.place(), self.collider(), self.velocity(), fall)


SMALL_SCENES = (Scene, Billiards, Tripwires, Lifts, Presses, Bullets, Brink, Sparse, Quiet, Zones)
LARGE_SCENES = (Crowd, MixedSizes, TwoClusters, Bricks, Pile, Churn, Rain)
