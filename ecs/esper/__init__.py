"""A world as entities of an esper world. See docs/esper.md."""

import sys

from ecs.esper._attachment import Attachment, attach
from ecs.esper._snapshots import Snapshot
from loaders import _moved

__all__ = ["Attachment", "Snapshot", "attach"]

_moved.publish(sys.modules[__name__])
