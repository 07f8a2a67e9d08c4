"""The monitor's questions to workers on other machines, which their agents put and answer."""

import threading
from collections.abc import Callable
from time import monotonic

from pointstamp.monitoring.reports import Report
from pointstamp.nodes.orders import Orders
from pointstamp.runtime.codec import Header

_TRAVEL_SECONDS = 0.1


class RemoteQuestions:
    """A node is never asked twice without answering."""

    def __init__(self, orders: Orders, send: Callable[[int, Header], None]) -> None:
        self.reports: dict[int, Report] = {}
        self._orders = orders
        self._send = send
        self._changed = threading.Condition()
        self._asked_at: dict[int, float] = {}
        self._silences: dict[int, dict[int, float]] = {}

    def ask(self, timeout: float) -> dict[int, float]:
        with self._changed:
            for node in range(len(self._orders.addresses)):
                if node not in self._asked_at:
                    self._asked_at[node] = monotonic()
                    self._send(node, ("ask", timeout))
            self._changed.wait_for(lambda: not self._asked_at, timeout + _TRAVEL_SECONDS)
            silences = {w: s for each in self._silences.values() for w, s in each.items()}
            for node, asked_at in self._asked_at.items():
                silences |= dict.fromkeys(self._orders.workers_on(node), monotonic() - asked_at)
            return silences

    def hear(self, node: int, reports: dict[int, Report], silences: dict[int, float]) -> None:
        with self._changed:
            self.reports |= reports
            self._silences[node] = silences
            self._asked_at.pop(node, None)
            self._changed.notify_all()
