"""Slots, writes, queries and the phases of a tick."""

import copy

from loaders import TileGrid

from . import acting, characters, rays, sensors, slants, soft
from .bodies import Body, overlapping
from .values import (
    ALL_LAYERS,
    MAX_COORDINATE,
    DeadEntityError,
    Event,
    EventKind,
    Handle,
    Position,
    Timer,
    Transient,
    X,
    Y,
)
from .walking import UP, Pixel


class World:
    def __init__(self):
        self.tick = 0
        self.slots = []  # A body, or None.
        self.free = []  # The handles that free slots give out next, the last freed last.
        self.contacts = set()
        self.carried_by = {}  # Rider to pusher, in this tick.
        self.events = []

    def run(self, ticks):
        """Run, and return the events."""
        self.events = []
        for _ in range(ticks):
            self.step()
        return self.events

    def step(self):
        self.tick += 1
        self.follow_parents()
        sensors.catch_up(self, self.colliders())
        self.act_in_slot_order()
        self.mark_escaped()
        if self.follow_parents():
            sensors.catch_up(self, self.colliders())
        self.count_timers_down()
        self.age_transients()
        self.follow_parents()
        self.mark_orphans()
        self.despawn_dead()

    def act_in_slot_order(self):
        self.carried_by = {}
        colliders, shoves = self.colliders(), soft.shoves(self.bodies())
        for body in self.bodies():
            if body.is_mover and body.is_due(self.tick) and not body.dead:
                acting.act(self, body, colliders, shoves.get(body, (0, 0)))

    def mark_escaped(self):
        for body in self.bodies():
            if body.is_mover and not body.dead and max(map(abs, body.position)) > MAX_COORDINATE:
                self.report(EventKind.ESCAPE, body.handle, None)
                body.dead = True

    def ancestors(self, body):
        """Its parent, and that one's, until one has none, is dead, or has been met before."""
        found = []
        while body.parent and self.alive(body.parent.entity) and body not in found[:-1]:
            body = self.body(body.parent.entity)
            found.append(body)
        return found

    def follow_parents(self):
        """Return whether any child was moved."""
        moved = False
        for body in self.bodies():
            *between, root = [body, *self.ancestors(body)]
            if between and not root.parent:
                places = (
                    root.position[axis] + sum(each.parent[1 + axis] for each in between)
                    for axis in (X, Y)
                )
                place = [max(min(each, MAX_COORDINATE), -MAX_COORDINATE) for each in places]
                if place != body.position:
                    body.write(Position, place, self.tick)
                    moved = True
        return moved

    def mark_orphans(self):
        def has_lost_parent(body):
            return body.parent and not (
                self.alive(body.parent.entity) and not self.body(body.parent.entity).dead
            )

        while orphans := [
            body for body in self.bodies() if not body.dead and has_lost_parent(body)
        ]:
            for body in orphans:
                body.dead = True

    def count_timers_down(self):
        for body in self.bodies():
            if body.timer:
                ticks = body.timer.ticks - 1 or body.timer.repeat
                body.timer = Timer(ticks, body.timer.repeat) if ticks else None

    def age_transients(self):
        for body in self.bodies():
            if body.transient:
                body.transient = Transient(body.transient.ticks - 1)
                body.dead |= body.transient.ticks == 0

    def despawn_dead(self):
        for body in self.bodies():
            if body.dead:
                self.free_slot(body.handle)

    def report(self, kind, entity, other, normal=(0, 0)):
        position = self.body(entity).position if self.alive(entity) else (0, 0)
        self.events.append(Event(self.tick, kind, entity, other, *position, *normal))

    def spawn(self, *components):
        if not self.free:
            self.free.append(Handle(len(self.slots), 0))
            self.slots.append(None)
        entity = self.free.pop()
        self.slots[entity.slot] = Body(entity, counting_from=self.tick)
        self.set(entity, *components)
        return entity

    def despawn(self, entity):
        leaving = self.body(entity)
        family = [
            body
            for body in self.bodies()
            if body is not leaving and leaving in self.ancestors(body)
        ]
        for body in (leaving, *family):
            self.free_slot(body.handle)

    def set_tile(self, entity, column, row, tile):
        body = self.body(entity)
        grid, cells = body.collider.shape, body.collider.shape.cells.copy()
        cells[row, column] = tile
        changed = TileGrid(cells, grid.tile_width, grid.tile_height, grid.tiles)
        body.collider = body.collider._replace(shape=changed)

    def trial_move(self, entity, x, y):
        return characters.trial_move(self.body(entity), (x, y), self.colliders())

    def on_wall(self, entity, side):
        pixels = (Pixel(X, way) for way in (-1, 1) if side in (0, way))
        return any(
            characters.faces_squarely(self.body(entity), each, self.colliders()) for each in pixels
        )

    def on_ceiling(self, entity):
        return characters.faces_squarely(self.body(entity), UP, self.colliders())

    def unstick(self, entity, reach):
        body = self.body(entity)
        offset = characters.free_offset(body, reach, self.colliders())
        if offset and any(offset):
            self.set(entity, Position(body.position[X] + offset[X], body.position[Y] + offset[Y]))
        return offset is not None

    def free_slot(self, entity):
        self.slots[self.body(entity).handle.slot] = None
        self.free.append(Handle(entity.slot, entity.generation + 1))

    def set(self, entity, *components):
        body = self.body(entity)
        for component in components:
            body.write(type(component), component, self.tick)

    def remove(self, entity, kind):
        self.body(entity).write(kind, None, self.tick)

    def snapshot(self):
        return copy.deepcopy(vars(self) | {"events": []})

    def restore(self, snapshot):
        vars(self).update(copy.deepcopy(snapshot))

    def alive(self, entity):
        body = self.slots[entity.slot]
        return body is not None and body.handle == entity

    def body(self, entity):
        if not self.alive(entity):
            raise DeadEntityError(entity)
        return self.slots[entity.slot]

    def bodies(self):
        return [body for body in self.slots if body]

    def colliders(self, mask=None):
        colliders = [body for body in self.bodies() if body.collider]
        return [body for body in colliders if mask is None or body.collider.layer & mask]

    def entities(self):
        return [body.handle for body in self.bodies()]

    def components(self, entity):
        return self.body(entity).components()

    def remainder(self, entity):
        return tuple(self.body(entity).remainder)

    def grounded(self, entity):
        body = self.body(entity)
        return body.is_solid and not body.collider.shape and slants.grounded(body, self.colliders())

    def at_point(self, x, y, mask=ALL_LAYERS):
        return self.in_box(x, y, 1, 1, mask)

    def in_box(self, x, y, width, height, mask=ALL_LAYERS):
        return [body.handle for body in overlapping(self.colliders(mask), x, y, width, height)]

    def raycast(self, x0, y0, x1, y1, mask=ALL_LAYERS, ignore=None):
        solids = [body for body in self.colliders(mask) if body.is_solid and body.handle != ignore]
        return rays.nearest_hit(solids, (x0, y0), (x1, y1))
