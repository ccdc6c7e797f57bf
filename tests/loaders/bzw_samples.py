"""Generated worlds, and ways to look at the levels that they give."""

import random

from loaders import Box
from loaders.bzw import WorldDocument

_PRELUDE = """\
world
  size 2000
end
material
  name stone
  diffuse 0.6 0.6 0.5 1
end
define hut
  box
    position 0 4 0
    size 4 0.5 5
  end
  box
    position 4 0 0
    size 4 0.5 5
    rotation 90
  end
  pyramid
    position 0 0 5
    size 5 5 3
  end
enddef
"""


def big_map(megabytes):
    """Return a world of this many million bytes. Three have about 1,200 meshes and 500 arcs."""
    generator = random.Random(1)
    blocks, size = [_PRELUDE], len(_PRELUDE)
    makers = [*[_mesh] * 12, *[_arc] * 5, *[_box] * 30, *[_group] * 5]
    while size < megabytes * 1_000_000:
        blocks.append(makers[len(blocks) % len(makers)](generator))
        size += len(blocks[-1])
    return "".join(blocks)


def _place(generator):
    x, y = generator.uniform(-1900, 1900), generator.uniform(-1900, 1900)
    z = generator.choice([0, 0, 0, 12])
    return f"  position {x:.3f} {y:.3f} {z}\n  rotation {generator.uniform(0, 360):.2f}\n"


def _box(generator):
    size = " ".join(f"{generator.uniform(2, 12):.2f}" for _ in range(3))
    return f"box\n{_place(generator)}  size {size}\nend\n\n"


def _arc(generator):
    angle, ratio = generator.choice([90, 270, 360]), generator.choice([0.2, 1])
    keys = f"  size 12 9 6\n  divisions 16\n  angle {angle}\n  ratio {ratio}\n  matref stone\n"
    return f"arc\n{_place(generator)}{keys}end\n\n"


def _group(generator):
    return f"group hut\n{_place(generator)}end\n\n"


def _mesh(generator):
    """An uneven tower of triangles, as a modelling program exports it."""
    outline = [(6, -3), (7, 2), (3, 6), (-2, 7), (-6, 3), (-7, -2), (-3, -6), (2, -7)]
    lines = []
    for z in (0, 8):
        for x, y in outline:
            x, y = x + generator.random(), y + generator.random()
            lines.append(f"  vertex {x:.4f} {y:.4f} {z}\n  normal {x / 7:.4f} {y / 7:.4f} 0\n")
    lines.append("  texcoord 0 0\n  texcoord 1 0\n  texcoord 1 1\n  matref stone\n")
    for a in range(8):
        b = (a + 1) % 8
        for face in (f"{a} {b} {b + 8}", f"{a} {b + 8} {a + 8}"):
            keys = f"    vertices {face}\n    normals {face}\n    texcoords 0 1 2\n"
            lines.append(f"  face\n{keys}  endface\n")
    return f"mesh\n{_place(generator)}{''.join(lines)}end\n\n"


def world(source):
    """Write a world on one line, with semicolons for line ends."""
    return "".join(f"{line.strip()}\n" for line in source.split(";"))


def compiled(source, **options):
    return WorldDocument(world(source)).to_level(**options)


def objects(level, kind=None):
    return [each for each in level.entities if each.kind != "wall" and kind in (None, each.kind)]


def shaped(entity):
    return [each for each in (entity, *entity.parts) if each.shape]


def corners(entity):
    """The points of an entity's own shape, in the level's pixels."""
    shape = entity.shape
    if isinstance(shape, Box):
        points = [(0, 0), (shape.width, 0), (shape.width, shape.height), (0, shape.height)]
    else:
        points = shape.points
    return [(entity.x + x, entity.y + y) for x, y in points]


def to_world(level, point):
    centre, scale = level.width // 2, level.metadata["scale"]
    return ((point[0] - centre) / scale, (centre - point[1]) / scale)


def outlines(level, entity):
    """The corners of each of an object's shapes, in world units."""
    return [{to_world(level, point) for point in corners(each)} for each in shaped(entity)]
