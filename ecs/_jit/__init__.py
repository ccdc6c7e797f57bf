"""The bridge to numba. Nothing outside this folder imports it.

A kernel is a plain Python function that compiled code can call too. Python runs the cheap ones as
they are, so building a world compiles nothing.
"""

from ecs._jit.cache import announce_compiles, entry_point
from ecs._jit.kernels import inline_kernel, kernel
from ecs._jit.subroutines import subroutine

__all__ = ["announce_compiles", "entry_point", "inline_kernel", "kernel", "subroutine"]
