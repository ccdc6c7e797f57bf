"""Asking BZFlag's own server what it reads from a map.

With `-cacheout` the server writes the world as its clients get it, and exits. Until then it
listens on the loopback address only, and it is never told to announce itself.
"""

import os
import re
import shutil
import struct
import subprocess
import zlib
from typing import NamedTuple

BZFS = shutil.which("bzfs", path=f"{os.environ.get('PATH', '')}{os.pathsep}/usr/games")


class Answer(NamedTuple):
    log: str
    # The walls and upright objects of the top level, in the form of `bzw_server`.
    objects: dict
    # How many things block, with groups expanded and each face of a mesh counted.
    solids: int


def ask(path):
    """Return what the server read, or None if it refuses the file."""
    cache = path.with_suffix(".bwc")
    cache.unlink(missing_ok=True)
    private = ["-i", "127.0.0.1", "-q", "-noMasterBanlist"]
    run = subprocess.run(
        [BZFS, *private, "-dddd", "-world", path.name, "-cacheout", cache.name],
        cwd=path.parent,
        env={"HOME": str(path.parent)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=60,
    )
    if run.returncode or not cache.exists():
        return None
    log = run.stdout.decode(errors="replace")
    solids = int(re.findall(r"ColDet Octree obstacles = (\d+)", log)[-1])
    return Answer(log, _objects(_Bytes(zlib.decompress(cache.read_bytes()[14:-4]))), solids)


class _Bytes:
    def __init__(self, data):
        self.data, self.offset = data, 0

    def take(self, layout):
        values = struct.unpack_from(f">{layout}", self.data, self.offset)
        self.offset += struct.calcsize(f">{layout}")
        return values

    def count(self, layout="I"):
        return self.take(layout)[0]

    def text(self):
        return self.count(f"{self.count()}s").decode()


def _objects(data):
    assert data.take("II") == (0, 0), "dynamic colours and texture matrices are not decoded"
    for _ in range(data.count()):
        _skip_material(data)
    assert data.take("II") == (0, 0), "physics drivers and transforms are not decoded"
    data.text()
    found = {"wall": [data.take("6fB")[4] for _ in range(data.count())]}
    for kind in ("box", "pyramid", "base", "teleporter"):
        found[kind] = [_upright(kind, data) for _ in range(data.count())]
    return found


def _skip_material(data):
    data.text()
    data.take("Bi18f")
    for _ in range(data.count("B")):
        data.text()
        data.take("iiB")
    for _ in range(data.count("B")):
        data.text()


def _upright(kind, data):
    item = {}
    if kind == "base":
        item["team"] = data.count("H")
    if kind == "teleporter":
        item["name"] = data.text()
    item |= {"pos": data.take("3f"), "rad": data.count("f"), "size": data.take("3f")}
    if kind == "teleporter":
        item["border"], item["horizontal"] = data.take("fB")
    return item | {"bits": data.count("B")}
