"""What befalls a stream: a channel that loses, repeats and reorders, and crashes at both ends."""

from contextlib import suppress
from random import Random
from typing import ClassVar

from pointstamp.streams.sender import RETRY_SECONDS
from pointstamp_checker.drills.streams.ends import CONSUMER, Ends, take_some
from pointstamp_checker.history import Event
from pointstamp_checker.moves import DiskFault, Move
from pointstamp_checker.systems.disk import Struck

_FAIR_ROUNDS = 5
# Appending to a spool has up to this many disk operations.
_OPERATIONS = 4


class StreamDrill(Ends):
    """Strong productions, and duplicates dropped: every record is applied once."""

    length = 28
    cost = 2
    operations: ClassVar = {
        "produce": 4,
        "seal": 3,
        "straggle": 0.7,
        "wait": 1,
        "deliver": 5,
        "fetch": 0.7,
        "secure": 2,
        "acknowledge": 2,
        "lose": 0.7,
        "kill_producer": 0.7,
        "kill_consumer": 1,
    }

    @classmethod
    def draw(cls, random: Random) -> list[str]:
        """Little is at stake until some productions have arrived, so most runs begin with that."""
        opening = ["produce", "produce", "seal", "deliver", "deliver", "secure", "produce", "seal"]
        return [*opening[: random.choice([0, 5, 8, 8])], *super().draw(random)]

    def take(self, move: Move) -> list[Event]:
        events = super().take(move)
        self._settle()
        return events

    def produce(self, random: Random) -> None:
        self.handle_record()

    def seal(self, random: Random) -> None:
        self.commit_producer()

    def straggle(self, random: Random) -> None:
        self.spool_stragglers()

    def wait(self, random: Random) -> None:
        self.now += RETRY_SECONDS

    def deliver(self, random: Random) -> None:
        for frame in take_some(self.forth, random):
            self.hear_frame(frame)

    def fetch(self, random: Random) -> None:
        self.fetch_from_spool()

    def secure(self, random: Random) -> None:
        self.commit_consumer()

    def acknowledge(self, random: Random) -> None:
        for frame in take_some(self.back, random):
            self.hear_acknowledgement(frame)

    def lose(self, random: Random) -> None:
        self.tell("the channel loses some frames")
        channel = random.choice([self.forth, self.forth, self.back])
        channel[:] = [frame for frame in channel if random.random() < 0.3]

    def kill_producer(self, random: Random) -> None:
        """Perhaps as it spools, and perhaps with its whole machine."""
        if random.random() < 0.5:
            kind, after = random.choice(["kill", "power"]), random.randrange(_OPERATIONS + 1)
            self.disk.arm(DiskFault(kind, after, random.randrange(1000)))
            with suppress(Struck):
                self.spool_stragglers()
                while True:
                    self.disk.remove(self.spool.folder / "nothing")
            self.disk.restart()
        self.tell("the producer crashes")
        self.model.relapse()
        self.start_producer()

    def kill_consumer(self, random: Random) -> None:
        self.tell("the consumer crashes")
        self.model.take("revert")
        self.start_consumer()
        self.sender.connect(CONSUMER)

    def finish(self, random: Random) -> None:
        """From now on nothing fails. Everything must arrive, and then be forgotten."""
        self.commit_producer()
        self.forth.clear()
        for _ in range(_FAIR_ROUNDS):
            self._fair_round()
        missing = sorted(set(self.handled) - set(self.secured))
        self.require(not missing, "lost", f"The records {missing} never arrive.")
        # Nothing acknowledges a floor, so a lost one is made good by the next, or a new connection.
        self.sender.connect(CONSUMER)
        self._fair_round()
        kept = [each for each in self.receiver.table.ids if each <= self.sender.last]
        is_tidy = self.sender.gone == self.sender.last and not self.sender.held and not kept
        self.require(is_tidy, "garbage", "Productions or ids are kept for ever.")

    def _fair_round(self) -> None:
        self.now += RETRY_SECONDS
        self.send_what_is_due()
        while self.forth:
            self.hear_frame(self.forth.pop(0))
        if self.receiver.must_fetch:
            self.fetch_from_spool()
        if self.applied != self.secured or self.receiver.acknowledged < self.receiver.last:
            self.commit_consumer()
        self._settle()
        while self.back:
            self.hear_acknowledgement(self.back.pop(0))

    def _settle(self) -> None:
        self.check_producer()
        self.send_what_is_due()
        self.acknowledge_what_is_owed()
        self.check_consumer()


class WeakStreamDrill(StreamDrill):
    """A record comes again only if its producer crashed before it had committed that."""

    is_weak = True


class LenientStreamDrill(StreamDrill):
    """With duplicates kept, every record is applied at least once."""

    drops_duplicates = False
