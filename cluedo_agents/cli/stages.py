"""Progress bars for work that has several stages."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from cluedo_agents.cli import common


@contextmanager
def stages() -> Iterator[Callable[..., None]]:
    """Yield `report(stage, done, total, note="")`. A stage's bar appears at its first report, and replaces the last."""
    with ExitStack() as stack:
        bars: dict[str, Callable[..., None]] = {}

        def report(stage: str, done: int, total: int, note: str = "") -> None:
            if stage not in bars:
                stack.close()
                bars.clear()
                bars[stage] = stack.enter_context(common.progress(stage, total))
            bars[stage](done, note)

        yield report
