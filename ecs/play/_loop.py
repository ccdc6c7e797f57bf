"""The window's loop."""

from ecs.play._transport import HELP, Transport
from ecs.render import capture
from ecs.render._art import Images
from ecs.render._palette import MIST, WHITE, YELLOW
from ecs.render._window import Window


def run_window(window: Window, transport: Transport, images: Images) -> None:
    timeline = transport.timeline
    while not transport.done:
        frame = capture(
            timeline.world,
            follow=timeline.followed,
            fit=window.fit,
            images=images,
            debug=transport.debug,
            events=timeline.events,
        )
        first_line = (transport.notice, YELLOW) if transport.notice else (timeline.help, WHITE)
        window.show(frame, [first_line, (HELP, MIST)])
        for kind, key in window.happenings():
            if kind == "close":
                return
            (transport.press if kind == "down" else transport.release)(key)
        transport.update()
