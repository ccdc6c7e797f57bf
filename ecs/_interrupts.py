"""Making Ctrl-C wait for work that must not be left half done."""

import contextlib
import signal
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def interrupt_held() -> Iterator[None]:
    """Deliver a Ctrl-C only when the block ends. A second one gets through, in case it hangs."""
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, lambda number, frame: signal.signal(number, handler))
    try:
        yield
    finally:
        if signal.signal(signal.SIGINT, handler) is handler:
            handler(signal.SIGINT, None)
