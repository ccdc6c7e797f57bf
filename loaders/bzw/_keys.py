"""The types of block, and the keys that each one has."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto


class ValueKind(Enum):
    """What follows a key on its line."""

    NOTHING = auto()
    NUMBERS = auto()
    INTEGER = auto()
    WORD = auto()
    NUMBER_LIST = auto()
    INTEGER_LIST = auto()
    WORD_LIST = auto()
    # The key, such as `top`, selects some faces of a solid, and another key follows on its line.
    KEY = auto()


Takes = ValueKind  # The name under which old pickles of documents look for it.


@dataclass(frozen=True, slots=True)
class Key:
    name: str
    takes: ValueKind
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


def _keys(takes: ValueKind, names: str, count: int = 0) -> tuple[Key, ...]:
    """Make keys of one form. A name that ends in * must be written in lower case."""
    return tuple(
        Key(name.rstrip("*"), takes, count, lower_case_only=name.endswith("*"))
        for name in names.split()
    )


def _numbers(count: int, names: str) -> tuple[Key, ...]:
    return _keys(ValueKind.NUMBERS, names, count)


_NAME = Key("name", ValueKind.WORD)
_STEPS = (*_numbers(3, "shift scale shear"), *_numbers(4, "spin"), Key("xform", ValueKind.WORD))
_PLACEMENT = (
    _NAME,
    Key("position", ValueKind.NUMBERS, 3, "pos"),
    Key("size", ValueKind.NUMBERS, 3),
    Key("rotation", ValueKind.NUMBERS, 1, "rot"),
    *_STEPS,
)
_FLAGS = _keys(ValueKind.NOTHING, "drivethrough shootthrough passable ricochet")
_OBSTACLE = (*_PLACEMENT, *_FLAGS)
_MATERIAL = (
    Key("matref", ValueKind.WORD),
    *_keys(
        ValueKind.WORD_LIST,
        "resetmat dyncol ambient diffuse color specular emission shininess alphathresh noculling "
        "nosorting noradar noshadow nolighting occluder groupAlpha texture addtexture notextures "
        "texmat notexalpha notexcolor spheremap shader addshader noshaders",
    ),
)
_DRIVER = Key("phydrv", ValueKind.WORD)
_SURFACE = (*_MATERIAL, _DRIVER, *_keys(ValueKind.WORD_LIST, "texsize texoffset"))
_ROUND = (
    *_OBSTACLE,
    *_SURFACE,
    Key("divisions", ValueKind.INTEGER),
    *_keys(ValueKind.NOTHING, "flatshading smoothbounce"),
)
_ARC = (
    *_ROUND,
    *_numbers(1, "angle ratio"),
    *_keys(ValueKind.KEY, "top bottom inside outside startside endside"),
)
_CONE = (*_ROUND, *_numbers(1, "angle"), *_keys(ValueKind.KEY, "edge bottom startside endside"))
_FLIP = Key("flipz", ValueKind.NOTHING)
_BOX_FACES = _keys(ValueKind.KEY, "x+ x- y+ y- z+ z- top bottom sides outside")
_PYRAMID_FACES = _keys(ValueKind.KEY, "x+ x- y+ y- bottom sides edge")
_MESH_HINTS = _keys(ValueKind.NOTHING, "smoothbounce noclusters")

STEP_KEYS = frozenset(key.name for key in _STEPS)
# Any of these turns a box or a pyramid into a mesh.
MESH_FORM_KEYS = frozenset(key.name for key in (*_STEPS, *_SURFACE, *_BOX_FACES, *_PYRAMID_FACES))

# What may follow the name of some faces.
SIDE = BlockType("side", *_SURFACE, *_FLAGS)
FACE = BlockType(
    "face",
    *_keys(ValueKind.INTEGER_LIST, "vertices normals texcoords"),
    *_keys(ValueKind.NOTHING, "face endface"),
    *(*_MATERIAL, _DRIVER, *_MESH_HINTS, *_FLAGS),
)

_OPTIONS_BY_VALUE_COUNT = (
    "-autoTeam -b -c -cr -d -dd -ddd -dddd -disableBots -fb -filterCallsigns -filterChat "
    "-filterSimple -g -h -handicap -j -noMasterBanlist -noradar -noTeamKills -offa -printscore -q "
    "+r -rabbit -recbufonly -replay +s -s -sa -sb -synclocation -synctime -t -timemanual -tk "
    "-tkannounce -ts -UPnP -utc",
    "-adminlagannounce -admsg -advertise -badwords -ban -banfile -cache -cacheout -conf -density "
    "+f -f -gndtex -groupdb -i -jitterdrop -jitterwarn -lagannounce -lagdrop -lagwarn -loadplugin "
    "-masterBanURL -maxidle -mp -mps -ms -mts -p -packetlossdrop -packetlosswarn -passwd -password "
    "-pidfile -poll -public -publicaddr -publickey -publiclist -publictitle -recbuf -recdir "
    "-reportfile -reportpipe -spamtime -spamwarn -speedtol -srvmsg -st -sw -tftimeout -time -tkkr "
    "-userdb -vars -world -worldsize -ws",
    "-a -helpmsg -set -setforced -sl",
)
OPTION_VALUE_COUNTS = {
    name: count for count, names in enumerate(_OPTIONS_BY_VALUE_COUNT) for name in names.split()
}

_BUILT_IN = (
    BlockType("box", *_OBSTACLE, *_SURFACE, *_BOX_FACES, line_bound=True),
    BlockType("pyramid", *_OBSTACLE, _FLIP, *_SURFACE, *_PYRAMID_FACES, line_bound=True),
    BlockType(
        "base", *_OBSTACLE, *_keys(ValueKind.INTEGER, "color*"), *_keys(ValueKind.WORD, "oncap*")
    ),
    BlockType(
        "teleporter", *_OBSTACLE, *_numbers(1, "border*"), *_keys(ValueKind.NOTHING, "horizontal*")
    ),
    BlockType("link", _NAME, *_keys(ValueKind.WORD, "from* to*")),
    BlockType(
        "mesh",
        *(*_OBSTACLE, *_MATERIAL, _DRIVER, *_MESH_HINTS),
        *_numbers(3, "vertex normal inside outside"),
        *_numbers(2, "texcoord"),
        *_keys(ValueKind.NOTHING, "face decorative drawInfo"),
    ),
    BlockType("meshbox", *_ARC),
    BlockType("meshpyr", *_CONE, _FLIP),
    BlockType("arc", *_ARC),
    BlockType("cone", *_CONE),
    BlockType(
        "sphere",
        *_ROUND,
        *_numbers(1, "radius"),
        Key("hemisphere", ValueKind.NOTHING, alias="hemi"),
        *_keys(ValueKind.KEY, "edge bottom"),
    ),
    BlockType(
        "tetra",
        *(*_OBSTACLE, *_MATERIAL),
        *_numbers(3, "vertex"),
        *_keys(ValueKind.NUMBER_LIST, "normals texcoords"),
    ),
    BlockType(
        "group",
        *(*_OBSTACLE, _DRIVER),
        *_keys(ValueKind.INTEGER, "team*"),
        *_keys(ValueKind.WORD, "matref"),
        *_keys(ValueKind.WORD_LIST, "tint matswap"),
    ),
    BlockType(
        "zone",
        *_PLACEMENT,
        *_keys(ValueKind.INTEGER_LIST, "team* safety*"),
        *_keys(ValueKind.WORD_LIST, "flag* zoneflag*"),
    ),
    BlockType(
        "weapon",
        *_PLACEMENT,
        *_numbers(1, "tilt* initdelay*"),
        *_keys(ValueKind.NUMBER_LIST, "delay*"),
        *_keys(ValueKind.WORD, "type* trigger*"),
        *_keys(ValueKind.INTEGER, "color* eventteam*"),
    ),
    BlockType("waterLevel", _NAME, *_numbers(1, "height"), *_MATERIAL),
    BlockType(
        "physics",
        _NAME,
        *_numbers(3, "linear angular radial"),
        *_numbers(1, "slide"),
        *_keys(ValueKind.WORD_LIST, "death"),
    ),
    BlockType("material", _NAME, *_MATERIAL),
    BlockType("transform", _NAME, *_STEPS),
    BlockType("dynamicColor", _NAME, *_keys(ValueKind.WORD_LIST, "red green blue alpha")),
    BlockType(
        "textureMatrix",
        _NAME,
        *_keys(ValueKind.WORD_LIST, "shift spin scale center"),
        *_keys(ValueKind.WORD_LIST, "fixedshift fixedspin fixedscale fixedcenter"),
    ),
    BlockType(
        "world",
        _NAME,
        *_numbers(1, "size flagHeight"),
        *_keys(ValueKind.NOTHING, "noWalls freeCtfSpawns"),
    ),
    BlockType("options", *_keys(ValueKind.WORD_LIST, " ".join(sorted(OPTION_VALUE_COUNTS)))),
)

# By header in lower case. Registering an entry type adds to it.
BLOCK_TYPES = {block_type.header.lower(): block_type for block_type in _BUILT_IN}
RESERVED_WORDS = frozenset([*BLOCK_TYPES, "end", "define", "enddef", "include"])


def custom_type(header: str, names: Iterable[str], base: BlockType | None = None) -> BlockType:
    """Make a type with a user's keys. Those of `base`, or that place an object, keep their form."""
    usual = BlockType(header, *_PLACEMENT, line_bound=True)
    base = base if base and base.keys else usual
    keys = (base.find(name) or usual.find(name) or Key(name, ValueKind.WORD_LIST) for name in names)
    return BlockType(header, *keys, line_bound=base.line_bound)
