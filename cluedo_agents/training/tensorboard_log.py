"""A run's figures as a TensorBoard event file.

TensorBoard's own writers work in a thread, which prints a traceback and dies when the disk is full. This one writes
at once, so the error reaches the caller.
"""

import io
import os
import time
from collections.abc import Mapping
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.plugins.scalar.summary_v2 import scalar_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from cluedo_env import CluedoError


class TensorBoardLog:
    """A new event file in a folder. A resumed run adds one of its own, and TensorBoard reads them in turn."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._path = folder / f"events.out.tfevents.{time.time_ns()}.{os.getpid()}"
        self._append(Event(wall_time=time.time(), file_version="brain.Event:2"))

    def write(self, figures: Mapping[str, float], steps: int) -> None:
        """Add a point to the chart of each figure."""
        now = time.time()
        events = [Event(wall_time=now, step=steps, summary=scalar_pb(name, each)) for name, each in figures.items()]
        if events:
            self._append(*events)

    def _append(self, *events: Event) -> None:
        records = io.BytesIO()
        writer = RecordWriter(records)
        for event in events:
            writer.write(event.SerializeToString())
        try:
            with self._path.open("ab") as file:
                file.write(records.getvalue())
        except OSError as error:
            raise CluedoError(
                f"cannot write {self._path}: {error.strerror}; check its permissions and free space, and then --resume"
            ) from None
