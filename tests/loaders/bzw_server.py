"""A slow twin of the geometry, fed with what BZFlag's own server read from a map.

It shares no code with the reader, and uses numpy and the maths library freely.
"""

import fnmatch
import math
from collections import Counter

import numpy as np

UPRIGHT = ("box", "pyramid", "base", "teleporter")
KINDS = (*UPRIGHT, "mesh", "arc", "cone", "sphere", "tetra")


def matrix_of(steps):
    matrix = np.eye(4)
    for name, values in steps:
        step = np.eye(4)
        if name == "shift":
            step[:3, 3] = values
        elif name == "scale":
            step[:3, :3] = np.diag(values)
        else:
            assert name == "spin_axis_rad"
            cross = np.cross(np.eye(3), np.array(values[:3]) / np.linalg.norm(values[:3]))
            step[:3, :3] += math.sin(values[3]) * cross + (1 - math.cos(values[3])) * cross @ cross
        matrix = step @ matrix
    return matrix


def placed(data):
    """List (kind, object, matrix, flags) after group expansion, with names and teams applied."""
    defines = {define["name"]: define for define in reversed(data["defines"])}

    def walk(define, matrix, flags, team, prefix, open_names):
        for kind in KINDS:
            for number, item in enumerate(define[kind]):
                if kind == "teleporter":
                    item = {**item, "name": prefix + (item["name"] or f"/t{number}")}
                if kind == "base" and team is not None:
                    item = {**item, "team": team}
                yield kind, item, matrix @ matrix_of(item.get("ops", [])), flags | item["bits"] & 3
        uses = Counter()
        for group in define["group"]:
            target = group["ref"]
            name = group["name"] or f"/{target}/{uses[target]}"
            uses[target] += 1
            if target in defines and target not in open_names:
                yield from walk(
                    defines[target],
                    matrix @ matrix_of(group["ops"]),
                    flags | group["bits"] >> 3 & 3,
                    group.get("team") if team is None else team,
                    f"{prefix}{name}:",
                    [*open_names, target],
                )

    return list(walk(data["world"], np.eye(4), 0, None, "", []))


def upright(item, matrix):
    """Return the position, size and angle of an object that stays upright."""
    cos, sin = math.cos(item["rad"]), math.sin(item["rad"])
    axes = matrix[:3, :3] @ np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    assert axes[2, 2] > 0
    size = np.array(item["size"]) * np.linalg.norm(axes, axis=0)
    return (matrix @ [*item["pos"], 1])[:3], size, math.atan2(axes[1, 0], axes[0, 0])


def rectangle(position, size, angle):
    turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    return np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]]) * size[:2] @ turn + position[:2]


def outline(kind, item, matrix, height):
    """Return the cut through an object as segments, in an array of shape (n, 2, 2)."""
    if kind in UPRIGHT:
        position, size, angle = upright(item, matrix)
        if not position[2] <= height < position[2] + size[2]:
            return np.empty((0, 2, 2))
        risen = (height - position[2]) / size[2]
        share = 1 if kind != "pyramid" else risen if item["bits"] & 4 else 1 - risen
        points = rectangle(position, size * share, angle)
        return np.stack([points, np.roll(points, 1, axis=0)], axis=1)
    vertices, faces = _mesh(item) if kind == "mesh" else _swept(kind, item)
    vertices = np.array(vertices) @ matrix[:3, :3].T + matrix[:3, 3]
    above = (vertices[:, 2] > height).tolist()
    segments = []
    for face in faces:
        for a, b in zip(face, [*face[1:], face[0]], strict=True):
            if above[a] != above[b]:
                start, end = vertices[a], vertices[b]
                segments.append(
                    (start + (end - start) * (height - start[2]) / (end - start)[2])[:2]
                )
    return np.array(segments).reshape(-1, 2, 2)


def _mesh(item):
    return item["vertices"], [face["v"] for face in item["faces"] if face["bits"] & 12 != 12]


def _swept(kind, item):
    """The outer wall of an arc or a cone."""
    (x, y, z), (sx, sy, sz), count = item["pos"], item["size"], item["divisions"]
    vertices = []
    for angle in item["rad"] + np.radians(np.linspace(0, item["sweep"], count + 1)):
        rim = (x + sx * math.cos(angle), y + sy * math.sin(angle))
        vertices += [(*rim, z), (*rim, z + sz) if kind == "arc" else (x, y, z + sz)]
    return vertices, [[2 * i, 2 * i + 2, 2 * i + 3, 2 * i + 1] for i in range(count)]


def farthest(segments, others):
    """How far the ends and middles of `segments` stray from the nearest of `others`."""
    starts, spans = others[:, 0], others[:, 1] - others[:, 0]
    squares = np.maximum((spans**2).sum(axis=1), 1e-12)
    worst = 0
    for point in [*segments.reshape(-1, 2), *segments.mean(axis=1)]:
        shares = np.clip(((point - starts) * spans).sum(axis=1) / squares, 0, 1)
        worst = max(worst, np.linalg.norm(starts + shares[:, None] * spans - point, axis=1).min())
    return worst


def exits(names, links):
    """Map each face's name to the names of the faces that it leads to."""
    faces = [f"{name}:{side}" for name in names for side in "fb"]
    found = {face: set() for face in faces}
    for source, target in links:
        for face in fnmatch.filter(faces, source[:-1] + source[-1].lower()):
            found[face].update(fnmatch.filter(faces, target[:-1] + target[-1].lower()))
    other = {"f": "b", "b": "f"}
    return {face: targets or {face[:-1] + other[face[-1]]} for face, targets in found.items()}
