"""The window's loop."""

import contextlib
from typing import Any

from ecs.play._transport import HELP, Transport
from ecs.render import capture
from ecs.render._window import Window


def run_window(transport: Transport, title: str, **options: Any) -> None:
    timeline = transport.timeline
    help_text = f"{timeline.help}\n{HELP}".strip()
    with contextlib.closing(Window(f"{title} - Centitick", help_text)) as window:
        while not transport.done:
            view: dict[str, Any] = {"follow": timeline.followed, "fit": window.fit, **options}
            frame = capture(timeline.world, debug=transport.debug, events=timeline.events, **view)
            window.show(frame, transport.notice)
            for kind, key in window.happenings():
                if kind == "close":
                    return
                (transport.press if kind == "down" else transport.release)(key)
            transport.update()
