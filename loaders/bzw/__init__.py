"""BZFlag worlds (`*.bzw`)."""

from loaders.bzw._document import WorldDocument
from loaders.bzw._edits import (
    ChangeSpin,
    Edit,
    MovePosition,
    MultiplyScale,
    ReplaceTransforms,
    Scale,
    SetPosition,
    SetScale,
    SetSpin,
    Shear,
    Shift,
    Spin,
    Step,
    Xform,
)
from loaders.bzw._entry import Entry, register_entry

__all__ = [
    "ChangeSpin",
    "Edit",
    "Entry",
    "MovePosition",
    "MultiplyScale",
    "ReplaceTransforms",
    "Scale",
    "SetPosition",
    "SetScale",
    "SetSpin",
    "Shear",
    "Shift",
    "Spin",
    "Step",
    "WorldDocument",
    "Xform",
    "register_entry",
]
