"""What passes through an obstacle, and what bounces off it."""

from loaders.bzw._block import Block

# The first two are also the bits of `layer`, where they mean the opposite.
TANKS = 1
SHOTS = 2
PASSABLE = TANKS | SHOTS
RICOCHET = 4
FLAGS = {"drivethrough": TANKS, "shootthrough": SHOTS, "passable": PASSABLE, "ricochet": RICOCHET}


def flags_of(block: Block) -> int:
    flags = 0
    for key in FLAGS.keys() & block.latest.keys():
        flags |= FLAGS[key]
    return flags


def solid_properties(flags: int) -> dict[str, object]:
    layer = PASSABLE & ~flags
    bounces = flags & RICOCHET and layer & SHOTS
    return {"layer": layer, "ricochet": True} if bounces else {"layer": layer}
