"""Random scenes with soft bodies, changing tiles, parents, timers and the characters' helpers."""

from loaders import TileGrid
from tests.ecs.scenes import BOUNCE, DIE, PUSH, SLIDE, STOP, Scene
from tests.ecs.shaped_scenes import Shards, Tiles
from tests.twin import Collider, Detectable, Nudge, Parent, Soft, Timer


class Equipped(Scene):
    """Gives what it spawns some of the rarer components, and gives more later."""

    def extras(self):
        return []

    def spawn(self):
        before = set(self.world.entities())
        super().spawn()
        for entity in set(self.world.entities()) - before:
            self.world.set(entity, *self.extras())

    def write(self):
        if self.world.entities() and self.chance(0.25):
            self.world.set(self.anyone(), *self.extras())
        else:
            super().write()


class Jelly(Equipped, Shards):
    shaped_share = 0.1
    responses = (SLIDE,) * 8 + (BOUNCE, BOUNCE, BOUNCE, PUSH, STOP, DIE)
    sizes = (1, 4, 8, 8, 8, 8, 9, 13, 40)
    top_speeds = (50, 100, 100, 250, 700)

    def extras(self):
        return [Soft(self.pick(1, 1, 1, 2, 7, 1_000_000))] * self.chance(0.8)

    def place(self):
        return self.pick(super().place(), super().place(), self.at(20, 20))


class Horde(Jelly):
    side = 150
    population = (90, 130)
    ticks = (15, 25)
    sizes = (8,) * 30 + (2, 12, 30, 70, 400)
    writes_per_pause = (0, 3, 10)


class HurtBoxes(Equipped):
    """Sensors that sense each other, many of them on parents, which form chains and circles."""

    sensor_share = 0.55
    writes_per_pause = (0, 2, 5)

    def extras(self):
        offset = self.between(-9, 9), self.between(-9, 9)
        timer = Timer(self.between(1, 9), self.pick(0, 1, 4))
        options = (Detectable(), 0.5), (Parent(self.anyone(), *offset), 0.3), (timer, 0.2)
        return [component for component, share in options if self.chance(share)]


class Digging(Tiles):
    side = 40
    writes_per_pause = (1, 4, 12)

    def write(self):
        shapes = {
            each: self.world.components(each).get(Collider, Collider(1, 1)).shape
            for each in self.world.entities()
        }
        grids = [each for each, shape in shapes.items() if isinstance(shape, TileGrid)]
        if not grids or self.chance(0.2):
            super().write()
            return
        entity = self.pick(*grids)
        (rows, columns), tiles = shapes[entity].cells.shape, len(shapes[entity].tiles)
        for _ in range(self.pick(1, 1, 6)):
            tile = self.pick(0, tiles - 4, self.between(tiles - 4, tiles - 1))
            self.world.set_tile(
                entity, self.between(0, columns - 1), self.between(0, rows - 1), tile
            )


class Corners(Equipped, Tiles):
    population = (12, 24)
    static_share = 0.5
    responses = (SLIDE,) * 12 + (BOUNCE, PUSH, STOP, DIE)
    sizes = (2, 4, 4, 6, 8)
    writes_per_pause = (1, 3)

    def extras(self):
        return [Nudge(self.pick(1, 2, 3, 5, 64))] + [Soft()] * self.chance(0.2)

    def ask(self):
        answers = []
        for entity in self.world.entities():
            reach = self.pick(3, 20, 200)
            way = self.between(-reach, reach), self.pick(0, self.between(-reach, reach))
            walls = [self.world.on_wall(entity, side) for side in (-1, 0, 1)]
            answers.append((entity, way, self.world.trial_move(entity, *way)))
            answers.append((entity, walls, self.world.on_ceiling(entity)))
            if self.chance(0.2):
                answers.append((entity, self.world.unstick(entity, self.pick(0, 2, 9))))
        return answers


SMALL_SCENES = (Jelly, HurtBoxes, Digging, Corners)
LARGE_SCENES = (Horde,)
