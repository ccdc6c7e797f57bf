"""How much a world may ask for."""

from loaders._limits import MEBIBYTE
from loaders._shapes import MAX_POLYGON_PIXELS

# The map and all that it includes.
MAX_BYTES = 64 * MEBIBYTE
MAX_INCLUDES = 1_000
MAX_INCLUDE_DEPTH = 32
MAX_NAME_LENGTH = 1_000
MAX_WARNINGS = 1_000

MAX_GROUP_DEPTH = 64
MAX_OBJECTS = 500_000
MAX_EDGES = 20_000_000
MAX_ARC_DIVISIONS = 10_000
MAX_SPHERE_DIVISIONS = 128

MAX_TELEPORTERS = 2_000
MAX_LINK_PATTERNS = 2_000
MAX_LINKED_PAIRS = 1_000_000

# From the centre of the world, so that no shape is too wide to be a polygon.
REACH_PX = MAX_POLYGON_PIXELS // 2
