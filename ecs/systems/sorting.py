"""Sorting slots in place, without allocating."""

from typing import Any

from ecs._jit import kernel


@kernel
def sort_slots(slots: Any, count: int) -> None:
    """Shell sort: plain insertion for the usual two or three, and still quick for a million."""
    gap = 1
    while 9 * gap < count:
        gap = 3 * gap + 1
    while gap:
        for index in range(gap, count):
            slot = slots[index]
            place = index
            while place >= gap and slots[place - gap] > slot:
                slots[place] = slots[place - gap]
                place -= gap
            slots[place] = slot
        gap //= 3
