"""A world as entities of an esper world. See docs/esper.md."""

from ecs.esper._attachment import Attachment, attach
from ecs.esper._snapshots import Snapshot

__all__ = ["Attachment", "Snapshot", "attach"]
