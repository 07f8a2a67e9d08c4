"""A set of warm workers, and the client's side of the turns by which they run one query."""

import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress

import pointstamp as ps
from pointstamp.warp.engines.control import Control
from pointstamp.warp.engines.server import Begin, Forget, GoOn, Order, Report, Scatter, server_flow
from pointstamp.warp.engines.shipping import ship
from pointstamp.warp.processors.phases import Phase
from pointstamp.warp.processors.routes import MIXER
from pointstamp.warp.statistics import Statistics


class CrewLostError(ps.JobError):
    """A worker has died."""


class Crew:
    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._job = ps.start(server_flow(), workers=workers, stall_after=math.inf)
        self._reports: dict[int, list[Report]] = {}
        self._job.subscribe("reports", self._reports.__setitem__)
        self._orders, self._probe = self._job.input("orders"), self._job.probe("reports")
        self._is_stopped = False
        self.is_usable = True

    def run(
        self, phases: Sequence[Phase], control: Control, statistics: Statistics
    ) -> Generator[bytes, None, None]:
        """The packed batches of the result. The workers go on only as these are taken."""
        shipped = ship(phases)
        reached: dict[int, set[int]] = {}
        try:
            for number, phase in enumerate(phases):
                buckets = {bucket for each in phase.exchanged for bucket in reached[each]}
                is_mixed = MIXER in buckets and len(buckets) > 1
                orders: list[Order] = [Scatter(each) for each in phase.exchanged if is_mixed]
                orders.append(Begin(number, None if number else shipped))
                reached[number] = set()
                for order in orders:
                    for report in self._carry_out(order, control):
                        if isinstance(order, Begin):
                            reached[number] |= report.buckets
                        statistics += report.statistics or Statistics()
                        yield from report.results
        except BaseException:
            if self.is_usable:
                with suppress(ps.JobError):
                    self._turn(Forget(), Control())
            raise

    def close(self) -> None:
        """Kill the workers, whatever they are doing."""
        self.is_usable = False
        self._stop()
        with suppress(ps.PointstampError):
            self._job.wait()

    def _carry_out(self, order: Order, control: Control) -> Iterator[Report]:
        while True:
            reports = self._turn(order, control)
            for report in reports:
                if report.error:
                    raise report.error
            yield from reports
            if not any(report.has_more for report in reports):
                return
            order = GoOn()

    def _turn(self, order: Order, control: Control) -> list[Report]:
        """Unless it is completed, the workers may be stuck, and are not used again."""
        epoch = self._orders.epoch
        with control.interrupted_by(self._stop):
            self.is_usable = False
            try:
                self._orders.send_epoch([order] * self._workers)  # One is dealt to each.
                is_complete = self._probe.wait(epoch, control.remaining)
            except ps.JobError as error:
                control.check()
                raise CrewLostError(f"the query failed: {error}") from None
        self.is_usable = is_complete and not self._is_stopped
        if not self.is_usable:
            control.check()
            raise CrewLostError("the query failed: its workers have ended")
        return self._reports.pop(epoch)

    def _stop(self) -> None:
        self._is_stopped = True
        self._job.stop()
