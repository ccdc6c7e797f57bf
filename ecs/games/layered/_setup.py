"""From a level's entities to pieces, players and fenced grids."""

from ecs import NO_ENTITY, Bounds, Collider, Component, Position, World
from ecs.games.layered._components import (
    PLAYER_DEPTH,
    Input,
    Kind,
    Link,
    Piece,
    Player,
    Role,
    Wire,
)
from loaders import Entity, Level, LevelError
from loaders.layered import CELL_PX

_KINDS = {kind.name.lower(): kind for kind in Kind}
_ROLES = {role.name.lower(): role for role in Role}
# Row and column 3, where the shared test block fires.
_WIRED_PX = 3 * CELL_PX


def components_of(entity: Entity) -> list[Component]:
    properties = entity.properties
    kind = _KINDS.get(entity.kind, Kind.SCENERY)
    stops_player = properties.get("stops_player", properties.get("solid", True))
    # Told by its properties, since a table may give ground any kind.
    is_ground = "index" in properties and "depth" not in properties
    if is_ground or entity.kind == "grid":
        return []
    if entity.x % CELL_PX or entity.y % CELL_PX:
        raise ValueError(f"x and y must be multiples of {CELL_PX}, the size of a cell")
    # Pieces never collide, since they move by whole cells; a collider is how they are found.
    body = Collider(CELL_PX, CELL_PX)
    if kind == Kind.PLAYER:
        return [body, Piece(kind, PLAYER_DEPTH, False), Player(Role.DETECTIVE), Input(), Link()]
    piece = Piece(kind, properties.get("depth", 0), stops_player)
    return [body, piece, Wire(0, 0)] if kind == Kind.SHARED_TEST_BLOCK else [body, piece]


def set_up(world: World, level: Level) -> None:
    grids = _grids(level)
    players = {role: _inside(world, grid, Player) for role, grid in grids.items()}
    for role, grid in grids.items():
        other = Role(1 - role)
        shift = grids.get(other, grid).x - grid.x
        partner = next(iter(players.get(other, ())), NO_ENTITY)
        world.set_many(players[role], Player(role), Link(shift, partner))
        _wire(world, grid)
        _fence(world, grid)


def _grids(level: Level) -> dict[Role, Bounds]:
    grids = {}
    for entity in level.entities:
        if entity.kind == "grid":
            role = _ROLES.get(str(entity.properties.get("role")))
            if role is None or role in grids or entity.shape is None:
                message = "a grid needs a shape and a role of its own"
                raise LevelError(entity.location, message, "the roles are detective and ghost")
            grids[role] = Bounds(entity.x, entity.y, entity.shape.width, entity.shape.height)
    return grids or {Role.DETECTIVE: Bounds(0, 0, level.width, level.height)}


def _inside(world: World, grid: Bounds, component: type[Component]) -> list[int]:
    return [
        entity
        for entity in world.query(component).tolist()
        if 0 <= world.get(entity, Position).x - grid.x < grid.width
    ]


def _wire(world: World, grid: Bounds) -> None:
    for block in _inside(world, grid, Wire):
        if min(grid.width, grid.height) > _WIRED_PX:
            world.set(block, Wire(grid.x + _WIRED_PX, grid.y + _WIRED_PX))
        else:
            world.remove(block, Wire)


def _fence(world: World, grid: Bounds) -> None:
    """Wall in a grid, since one without empty cells has no barrier of its own."""
    wall = Piece(Kind.SCENERY, 0, True)
    for y in (grid.y - CELL_PX, grid.y + grid.height):
        world.spawn(wall, Position(grid.x, y), Collider(grid.width, CELL_PX))
    for x in (grid.x - CELL_PX, grid.x + grid.width):
        world.spawn(wall, Position(x, grid.y), Collider(CELL_PX, grid.height))
