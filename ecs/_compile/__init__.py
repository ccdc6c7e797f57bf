"""The bridge to numba. Nothing outside this folder imports it.

A kernel is a plain Python function that compiled code can call too. Python runs the cheap ones as
they are, so building a world compiles nothing.
"""

from ecs._compile.kernels import inline_kernel, kernel, outlined_kernel
from ecs._compile.programs import (
    INTERPRETED,
    announce_compiles,
    brief_entry_point,
    compile_notice,
    entry_point,
    optional_entry_point,
    rare_entry_point,
    will_need,
)

__all__ = [
    "INTERPRETED",
    "announce_compiles",
    "brief_entry_point",
    "compile_notice",
    "entry_point",
    "inline_kernel",
    "kernel",
    "optional_entry_point",
    "outlined_kernel",
    "rare_entry_point",
    "will_need",
]
