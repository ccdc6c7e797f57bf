"""The types of block, and the keys that each one has."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto


class Takes(Enum):
    """What follows a key on its line."""

    NOTHING = auto()
    NUMBERS = auto()
    INTEGER = auto()
    WORD = auto()
    NUMBER_LIST = auto()
    INTEGER_LIST = auto()
    WORD_LIST = auto()
    # The key names some faces, and another key follows.
    KEY = auto()


@dataclass(frozen=True, slots=True)
class Key:
    name: str
    takes: Takes
    count: int = 0
    alias: str | None = None
    lower_case_only: bool = False


class BlockType:
    """A header with its keys, by each spelling that needs no case folding."""

    def __init__(self, header: str, *keys: Key, line_bound: bool = False) -> None:
        self.header = header
        self.names = tuple(dict.fromkeys(key.name for key in keys))
        self.keys = {
            spelling: key
            for key in keys
            for spelling in (key.name, key.name.lower(), key.alias)
            if spelling
        }
        # Whether missing values are a warning, instead of being sought on the next line.
        self.line_bound = line_bound

    def find(self, word: str) -> Key | None:
        key = self.keys.get(word.lower())
        return key if key and (word == key.name or not key.lower_case_only) else None


def _keys(takes: Takes, names: str, count: int = 0) -> tuple[Key, ...]:
    """Make keys of one form. A name that ends in * must be written in lower case."""
    return tuple(
        Key(name.rstrip("*"), takes, count, lower_case_only=name.endswith("*"))
        for name in names.split()
    )


def _numbers(count: int, names: str) -> tuple[Key, ...]:
    return _keys(Takes.NUMBERS, names, count)


_NAME = Key("name", Takes.WORD)
_STEPS = (*_numbers(3, "shift scale shear"), *_numbers(4, "spin"), Key("xform", Takes.WORD))
_PLACEMENT = (
    _NAME,
    Key("position", Takes.NUMBERS, 3, "pos"),
    Key("size", Takes.NUMBERS, 3),
    Key("rotation", Takes.NUMBERS, 1, "rot"),
    *_STEPS,
)
_FLAGS = _keys(Takes.NOTHING, "drivethrough shootthrough passable ricochet")
_OBSTACLE = (*_PLACEMENT, *_FLAGS)
_MATERIAL = (
    Key("matref", Takes.WORD),
    *_keys(
        Takes.WORD_LIST,
        "resetmat dyncol ambient diffuse color specular emission shininess alphathresh noculling "
        "nosorting noradar noshadow nolighting occluder groupAlpha texture addtexture notextures "
        "texmat notexalpha notexcolor spheremap shader addshader noshaders",
    ),
)
_DRIVER = Key("phydrv", Takes.WORD)
_SURFACE = (*_MATERIAL, _DRIVER, *_keys(Takes.WORD_LIST, "texsize texoffset"))
_ROUND = (
    *_OBSTACLE,
    *_SURFACE,
    Key("divisions", Takes.INTEGER),
    *_keys(Takes.NOTHING, "flatshading smoothbounce"),
)
_ARC = (
    *_ROUND,
    *_numbers(1, "angle ratio"),
    *_keys(Takes.KEY, "top bottom inside outside startside endside"),
)
_CONE = (*_ROUND, *_numbers(1, "angle"), *_keys(Takes.KEY, "edge bottom startside endside"))
_FLIP = Key("flipz", Takes.NOTHING)
_BOX_FACES = _keys(Takes.KEY, "x+ x- y+ y- z+ z- top bottom sides outside")
_PYRAMID_FACES = _keys(Takes.KEY, "x+ x- y+ y- bottom sides edge")
_MESH_HINTS = _keys(Takes.NOTHING, "smoothbounce noclusters")

STEP_KEYS = frozenset(key.name for key in _STEPS)
# Any of these turns a box or a pyramid into a mesh.
MESH_FORM_KEYS = frozenset(key.name for key in (*_STEPS, *_SURFACE, *_BOX_FACES, *_PYRAMID_FACES))

# What may follow the name of some faces.
SIDE = BlockType("side", *_SURFACE, *_FLAGS)
FACE = BlockType(
    "face",
    *_keys(Takes.INTEGER_LIST, "vertices normals texcoords"),
    *_keys(Takes.NOTHING, "face endface"),
    *(*_MATERIAL, _DRIVER, *_MESH_HINTS, *_FLAGS),
)

SERVER_OPTIONS = _keys(
    Takes.WORD_LIST,
    "-a -adminlagannounce -admsg -advertise -autoTeam -b -badwords -ban -banfile -c -cache "
    "-cacheout -conf -cr -d -dd -ddd -dddd -density -disableBots +f -f -fb -filterCallsigns "
    "-filterChat -filterSimple -g -groupdb -h -handicap -helpmsg -i -j -jitterdrop -jitterwarn "
    "-lagannounce -lagdrop -lagwarn -loadplugin -masterBanURL -maxidle -mp -mps -ms -mts "
    "-noMasterBanlist -noradar -noTeamKills -offa -p -packetlossdrop -packetlosswarn -passwd "
    "-password -pidfile -poll -printscore -public -publicaddr -publickey -publiclist -publictitle "
    "-q +r -rabbit -recbuf -recbufonly -recdir -replay -reportfile -reportpipe +s -s -sa -sb -set "
    "-setforced -sl -spamtime -spamwarn -speedtol -srvmsg -st -sw -synclocation -synctime -t "
    "-tftimeout -time -timemanual -tk -tkannounce -tkkr -ts -UPnP -userdb -utc -vars -world "
    "-worldsize",
)

_BUILT_IN = (
    BlockType("box", *_OBSTACLE, *_SURFACE, *_BOX_FACES, line_bound=True),
    BlockType("pyramid", *_OBSTACLE, _FLIP, *_SURFACE, *_PYRAMID_FACES, line_bound=True),
    BlockType("base", *_OBSTACLE, *_keys(Takes.INTEGER, "color*"), *_keys(Takes.WORD, "oncap*")),
    BlockType(
        "teleporter", *_OBSTACLE, *_numbers(1, "border*"), *_keys(Takes.NOTHING, "horizontal*")
    ),
    BlockType("link", _NAME, *_keys(Takes.WORD, "from* to*")),
    BlockType(
        "mesh",
        *(*_OBSTACLE, *_MATERIAL, _DRIVER, *_MESH_HINTS),
        *_numbers(3, "vertex normal inside outside"),
        *_numbers(2, "texcoord"),
        *_keys(Takes.NOTHING, "face decorative drawInfo"),
    ),
    BlockType("meshbox", *_ARC),
    BlockType("meshpyr", *_CONE, _FLIP),
    BlockType("arc", *_ARC),
    BlockType("cone", *_CONE),
    BlockType(
        "sphere",
        *_ROUND,
        *_numbers(1, "radius"),
        Key("hemisphere", Takes.NOTHING, alias="hemi"),
        *_keys(Takes.KEY, "edge bottom"),
    ),
    BlockType(
        "tetra",
        *(*_OBSTACLE, *_MATERIAL),
        *_numbers(3, "vertex"),
        *_keys(Takes.NUMBER_LIST, "normals texcoords"),
    ),
    BlockType(
        "group",
        *(*_OBSTACLE, _DRIVER),
        *_keys(Takes.INTEGER, "team*"),
        *_keys(Takes.WORD, "matref"),
        *_keys(Takes.WORD_LIST, "tint matswap"),
    ),
    BlockType(
        "zone",
        *_PLACEMENT,
        *_keys(Takes.INTEGER_LIST, "team* safety*"),
        *_keys(Takes.WORD_LIST, "flag* zoneflag*"),
    ),
    BlockType(
        "weapon",
        *_PLACEMENT,
        *_numbers(1, "tilt* initdelay*"),
        *_keys(Takes.NUMBER_LIST, "delay*"),
        *_keys(Takes.WORD, "type* trigger*"),
        *_keys(Takes.INTEGER, "color* eventteam*"),
    ),
    BlockType("waterLevel", _NAME, *_numbers(1, "height"), *_MATERIAL),
    BlockType(
        "physics",
        _NAME,
        *_numbers(3, "linear angular radial"),
        *_numbers(1, "slide"),
        *_keys(Takes.WORD_LIST, "death"),
    ),
    BlockType("material", _NAME, *_MATERIAL),
    BlockType("transform", _NAME, *_STEPS),
    BlockType("dynamicColor", _NAME, *_keys(Takes.WORD_LIST, "red green blue alpha")),
    BlockType(
        "textureMatrix",
        _NAME,
        *_keys(Takes.WORD_LIST, "shift spin scale center"),
        *_keys(Takes.WORD_LIST, "fixedshift fixedspin fixedscale fixedcenter"),
    ),
    BlockType(
        "world",
        _NAME,
        *_numbers(1, "size flagHeight"),
        *_keys(Takes.NOTHING, "noWalls freeCtfSpawns"),
    ),
    BlockType("options", *SERVER_OPTIONS),
)

# By header in lower case. Registering an entry type adds to it.
BLOCK_TYPES = {block_type.header.lower(): block_type for block_type in _BUILT_IN}
RESERVED_WORDS = frozenset([*BLOCK_TYPES, "end", "define", "enddef", "include"])


def custom_type(header: str, names: Iterable[str]) -> BlockType:
    """Make a user's type. The keys that place an object keep their usual meaning."""
    usual = BlockType(header, *_PLACEMENT)
    keys = (usual.find(name) or Key(name, Takes.WORD_LIST) for name in names)
    return BlockType(header, *keys, line_bound=True)
