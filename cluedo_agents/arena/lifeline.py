"""No process of ours outlives the one that started it, however that one ends."""

import os
import threading
import time
from collections.abc import Callable

_POLL_SECONDS = 0.1


def when_orphaned(parent: int, end: Callable[[], object]) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_POLL_SECONDS)
        end()

    threading.Thread(target=watch, name="cluedo-lifeline", daemon=True).start()
