"""Heartbeats, by which a supervisor tells a worker that is busy from one that has hung."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from pointstamp.io.patience import WAITS

BEAT_SECONDS = 0.25


class Patience(NamedTuple):
    """In seconds."""

    silence: float
    """How long a worker may give no sign of life, as when it has been stopped."""
    step: float
    """How long it may spend in one callback."""


class Pulse:
    """A worker's side. Its own thread sets `turn`, and another reports how long that lasts."""

    def __init__(self) -> None:
        self.turn: object = None
        """Anything that differs from turn to turn. Between turns it is None."""

    def note_progress(self) -> None:
        """A long callback is getting somewhere, so its time counts from now."""
        if self.turn is not None:
            self.turn = object()

    def start(self, report: Callable[[float], None]) -> None:
        threading.Thread(target=self._beat, args=[report], name="pulse", daemon=True).start()

    def _beat(self, report: Callable[[float], None]) -> None:
        # Beats are counted, so that time during which the whole job was suspended is not.
        last_turn, beats = None, 0
        while True:
            turn = self.turn
            if turn is None or turn != last_turn:
                beats = 0
            elif not WAITS:
                beats += 1
            last_turn = turn
            try:
                report(beats * BEAT_SECONDS)
            except OSError:
                return
            time.sleep(BEAT_SECONDS)


PULSE = Pulse()
"""This process's, if it is a worker."""


class Watch:
    """The supervisor's side."""

    def __init__(self, process_ids: dict[int, int], patience: Patience) -> None:
        self._process_ids = process_ids
        self._patience = patience
        self._ticks = dict.fromkeys(process_ids, 0)
        self._silences = dict.fromkeys(process_ids, 0.0)
        self._steps = dict.fromkeys(process_ids, 0.0)
        self._looked_at = time.monotonic()

    def hear(self, worker: int, seconds_in_step: float) -> None:
        self._silences[worker], self._steps[worker] = 0, seconds_in_step

    def find_hung(self) -> str | None:
        """Call this at least once a beat. A longer gap is put down to the job being suspended."""
        now = time.monotonic()
        elapsed, self._looked_at = min(now - self._looked_at, 2 * BEAT_SECONDS), now
        self._silences = {worker: silence + elapsed for worker, silence in self._silences.items()}
        for worker, silence in self._silences.items():
            if silence > 2 * BEAT_SECONDS and self._has_computed(worker):
                # One long call holds the interpreter's lock, and so keeps it from beating.
                self.hear(worker, self._steps[worker] + silence)
        for worker, silence in self._silences.items():
            if silence > self._patience.silence + 2 * BEAT_SECONDS:
                return f"worker {worker} gave no sign of life for {self._patience.silence:g} s"
            if self._steps[worker] > self._patience.step:
                return f"worker {worker} spent over {self._patience.step:g} s in one callback"
        return None

    def _has_computed(self, worker: int) -> bool:
        """Whether it has used the processor since the last look. Only Linux tells."""
        try:
            stat = Path(f"/proc/{self._process_ids[worker]}/stat").read_bytes()
        except OSError:
            return False
        user, system = stat.rpartition(b")")[2].split()[11:13]
        before, self._ticks[worker] = self._ticks[worker], int(user) + int(system)
        return self._ticks[worker] > before
