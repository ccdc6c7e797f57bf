"""A world's state as it is stored: by name, and whatever room the world happened to have."""

from ecs._stored.codec import Stored, decode, encode
from ecs._stored.columns import check_components, gather, lay_out

__all__ = ["Stored", "check_components", "decode", "encode", "gather", "lay_out"]
