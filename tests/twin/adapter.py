"""The compiled core behind the twin's interface, so that their answers compare with `==`."""

from collections import Counter
from contextlib import contextmanager

from . import values
from .values import (
    ALL_LAYERS,
    COMPONENTS,
    Collider,
    Event,
    EventKind,
    Handle,
    Parent,
    RayHit,
    Response,
)


class CoreWorld:
    """Takes the `ecs` module as an argument, which keeps it out of this package's imports."""

    def __init__(self, ecs):
        self.ecs = ecs
        self.core = ecs.World(640, 480, seed=0)
        self.to_core = {None: int(ecs.NO_ENTITY)}
        self.from_core = {int(ecs.NO_ENTITY): None}
        self.spawns_in_slot = Counter()

    @property
    def tick(self):
        return self.core.tick

    def run(self, ticks):
        self.core.run(ticks, keep_events=True)
        return [self.twin_event(*row) for row in self.core.events()]

    def spawn(self, *components):
        handle = int(self.core.spawn(*map(self.core_component, components)))
        assert handle not in self.from_core, "a handle was given out twice"
        slot = int(self.ecs.slot_of(handle))
        entity = Handle(slot, self.spawns_in_slot[slot])
        self.spawns_in_slot[slot] += 1
        self.to_core[entity], self.from_core[handle] = handle, entity
        return entity

    def despawn(self, entity):
        with self.handle_of(entity) as handle:
            self.core.despawn(handle)

    def set(self, entity, *components):
        with self.handle_of(entity) as handle:
            self.core.set(handle, *map(self.core_component, components))

    def remove(self, entity, kind):
        with self.handle_of(entity) as handle:
            self.core.remove(handle, self.core_kind(kind))

    def set_tile(self, entity, *cell_and_tile):
        self.core.set_tile(self.to_core[entity], *cell_and_tile)

    def trial_move(self, entity, x, y):
        trial = self.core.trial_move(self.to_core[entity], x, y)
        return tuple(trial._replace(entity=self.from_core[trial.entity]))

    def on_wall(self, entity, side):
        return self.core.on_wall(self.to_core[entity], side)

    def on_ceiling(self, entity):
        return self.core.on_ceiling(self.to_core[entity])

    def unstick(self, entity, reach):
        return self.core.unstick(self.to_core[entity], reach)

    def snapshot(self):
        return self.core.snapshot(), dict(self.to_core), self.spawns_in_slot.copy()

    def restore(self, snapshot):
        saved, to_core, spawns_in_slot = snapshot
        self.core.restore(saved)
        self.to_core, self.spawns_in_slot = dict(to_core), spawns_in_slot.copy()
        self.from_core = {handle: entity for entity, handle in to_core.items()}

    def alive(self, entity):
        return self.core.alive(self.to_core[entity])

    def entities(self):
        return self.twin_handles(self.core.query(self.ecs.Position))

    def components(self, entity):
        handle = self.to_core[entity]
        held = [kind for kind in COMPONENTS if self.core.has(handle, self.core_kind(kind))]
        return {kind: self.twin_component(handle, kind) for kind in held}

    def remainder(self, entity):
        return tuple(self.core.remainder(self.to_core[entity]))

    def grounded(self, entity):
        return self.core.grounded(self.to_core[entity])

    def at_point(self, x, y, mask=ALL_LAYERS):
        return self.twin_handles(self.core.at_point(x, y, mask=mask))

    def in_box(self, x, y, width, height, mask=ALL_LAYERS):
        return self.twin_handles(self.core.in_box(x, y, width, height, mask=mask))

    def raycast(self, x0, y0, x1, y1, mask=ALL_LAYERS, ignore=None):
        hit = self.core.raycast(x0, y0, x1, y1, mask=mask, ignore=self.to_core[ignore])
        return None if hit is None else RayHit(self.from_core[hit.entity], *hit[1:])

    @contextmanager
    def handle_of(self, entity):
        try:
            yield self.to_core[entity]
        except self.ecs.DeadEntityError as error:
            raise values.DeadEntityError(entity) from error

    def core_kind(self, kind):
        return getattr(self.ecs, kind.__name__)

    def core_component(self, component):
        fields = component._asdict()
        if isinstance(component, Collider):
            fields["response"] = self.ecs.Response[component.response.name]
            fields["shape"] = (
                self.core.collider_for(component.shape).shape if component.shape else 0
            )
        if isinstance(component, Parent):
            fields["entity"] = self.to_core[component.entity]
        return self.core_kind(type(component))(**fields)

    def twin_component(self, handle, kind):
        component = self.core.get(handle, self.core_kind(kind))
        fields = {name: getattr(component, name) for name in kind._fields}
        if kind is Collider:
            fields["response"] = Response[self.ecs.Response(component.response).name]
            fields["shape"] = self.core.shape(handle) if component.shape else None
        if kind is Parent:
            fields["entity"] = self.from_core[component.entity]
        return kind(**fields)

    def twin_handles(self, handles):
        return [self.from_core[int(handle)] for handle in handles]

    def twin_event(self, tick, kind, entity, other, *place_and_normal):
        kind = EventKind[self.ecs.EventKind(kind).name]
        return Event(tick, kind, self.from_core[entity], self.from_core[other], *place_and_normal)
