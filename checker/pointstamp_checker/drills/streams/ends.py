"""A producer and a consumer, put together as the runtime's shells do, on a simulated disk.

The oracle is a string: the records that upstream has had, in order. Messages go as real frames.
"""

from pathlib import Path
from random import Random

from pointstamp.io.disk import make_durable_folder
from pointstamp.streams import wire
from pointstamp.streams.messages import Acknowledgement, Floor, Message, Parcel, Production
from pointstamp.streams.receiver import Applied, GapError, Receiver
from pointstamp.streams.sender import Outstanding, Sender
from pointstamp.streams.spool import Spool, SpoolWriter
from pointstamp_checker.drills.drill import Drill
from pointstamp_checker.drills.streams.shadow import MOST_IDS, RECORDS, Shadow
from pointstamp_checker.systems.disk import SimulatedDisk
from pointstamp_model.machine import Firing
from pointstamp_spec import delivery
from pointstamp_spec.program import Program
from pointstamp_spec.properties import EXACTLY_ONCE

CONSUMER = "consumer"
_FOLDER = Path("/streams/producer")


class Ends(Drill):
    judges = EXACTLY_ONCE
    is_weak = False
    drops_duplicates = True

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.model = Shadow(self.is_weak, self.drops_duplicates, self._forbidden)
        self.disk = SimulatedDisk()
        make_durable_folder(self.disk, _FOLDER)
        self.now = 0.0
        self.forth: list[bytes] = []
        self.back: list[bytes] = []
        self.handled = self.committed = ""
        """The records that the producer's state includes: now, and as last committed."""
        self.applied = self.secured = ""
        """The same for the consumer."""
        self._records: dict[int, str] = {}
        self._outstanding, self._table, self._run = Outstanding(), Applied(), 0
        self.start_producer()
        self.start_consumer()

    # The producer

    def start_producer(self) -> None:
        self._run += 1
        self.spool = SpoolWriter(_FOLDER, self._run, self.disk)
        self.sender = Sender(self._run, self.is_weak, self._outstanding, self.spool.recover())
        self.sender.connect(CONSUMER)
        self.handled = self.committed

    def handle_record(self) -> None:
        if len(self.handled) < len(RECORDS) and self.model.read(delivery.issued) < MOST_IDS:
            record = RECORDS[len(self.handled)]
            self.sender.produce(Parcel(1, record.encode()))
            self.tell(f"the producer makes {record!r} production {_name(self.sender.last)}")
            self.handled += record
            self._records[self.sender.last] = record
            self.model.produce(record, self.sender.last)

    def commit_producer(self) -> None:
        self.tell("the producer commits")
        self._outstanding, self.committed = self.sender.outstanding(), self.handled
        self.sender.seal(self._outstanding.last)
        self.model.take("seal")

    def spool_stragglers(self) -> None:
        """In the rules, a weak production's straggling is a commit."""
        if self.is_weak:
            self.commit_producer()
        if stragglers := self.sender.stragglers():
            self.tell(f"the producer spools up to {_name(stragglers[-1].id)}")
            self.spool.append(stragglers)
            self.sender.note_spooled(stragglers[-1].id)

    def send_what_is_due(self) -> None:
        for message in self.sender.due(CONSUMER, self.now):
            if isinstance(message, Production):
                self.tell(f"the producer sends {_name(message.id)}")
                self._note_sending(message)
            else:
                self.model.promise(max(message.heard, message.gone))
            self.forth.append(wire.encode(message))

    def hear_acknowledgement(self, frame: bytes) -> None:
        message = _decoded(frame)
        assert isinstance(message, Acknowledgement)
        self.tell(f"the producer hears the acknowledgement of {_name(message.id)}")
        self.sender.hear(CONSUMER, message.id)
        self.sender.release([CONSUMER])
        self.spool.collect(self.sender.gone)
        self.model.forget(self.sender.heard[CONSUMER])

    def check_producer(self) -> None:
        """It has every production that the rules say it has. Upstream may forget what is safe."""
        kept = {each.id for each in [*self.sender.held, *Spool(_FOLDER, self.disk)]}
        for production_id in self.model.having(delivery.outbox):
            is_there = production_id in kept or self._is_secured(production_id)
            self.require(is_there, "lost", f"Production {_name(production_id)} is gone too soon.")
        self.model.forget(self.sender.gone)
        for record in self.handled:
            number = self.model.read(delivery.ident, record)
            is_safe = number <= self.model.number_of(self.sender.safe)
            if is_safe and not self.model.read(delivery.vouched, record):
                self.model.take("vouch", record)

    def _is_secured(self, production_id: int) -> bool:
        return bool(self.model.read(delivery.acks, self.model.number_of(production_id)))

    def _note_sending(self, production: Production) -> None:
        self.model.take("send", self._records[production.id])

    # The consumer

    def start_consumer(self) -> None:
        self.receiver = Receiver(self.drops_duplicates, self._table)
        self.reader = Spool(_FOLDER, self.disk)
        self.applied = self.secured

    def hear_frame(self, frame: bytes) -> None:
        message = _decoded(frame)
        if isinstance(message, Production):
            self.tell(f"the consumer hears {_name(message.id)}")
            self._apply(self.receiver.receive(message))
            return
        assert isinstance(message, Floor)
        self.tell(f"the consumer hears of the floor {_name(message.heard)}")
        try:
            taken = self.receiver.hear(message)
        except GapError:
            raise self.breach("lost", "The consumer needs a production that is gone.") from None
        self.model.collect(self.receiver.table.horizon)
        self._apply(taken)

    def fetch_from_spool(self) -> None:
        for production in self.reader.after(self.receiver.last):
            self.tell(f"the consumer fetches {_name(production.id)}")
            self._note_sending(production)
            self._apply(self.receiver.receive(production))

    def commit_consumer(self) -> None:
        self.tell("the consumer commits")
        self._table, self.secured = self.receiver.applied(), self.applied
        self.receiver.secure(self._table)
        self.model.take("secure")

    def acknowledge_what_is_owed(self) -> None:
        if last := self.receiver.take_acknowledgement():
            self.tell(f"the consumer acknowledges {_name(last)}")
            self.model.acknowledge(last)
            self.back.append(wire.encode(Acknowledgement(last)))

    def check_consumer(self) -> None:
        table = self.receiver.table
        self.require_equal(sorted(table.ids), self._ids_above(table.horizon), "table of ids")
        for production_id in table.ids:
            number = self.model.number_of(production_id)
            self.model.take("refilter", number, table.may_have(production_id))
        first_times = "".join(dict.fromkeys(self.applied))
        self.require_equal(first_times, RECORDS[: len(first_times)], "order of the records")
        if self.drops_duplicates and not self.is_weak:
            self.require_equal(self.applied, first_times, "records applied")

    def _ids_above(self, horizon: int) -> list[int]:
        return [each for each in self.model.having(delivery.table) if each > horizon]

    def _apply(self, productions: list[Production]) -> None:
        for production in productions:
            record = production.parcel.body.decode()
            self.tell(f"the consumer applies {record!r}")
            self.model.take("accept", self.model.number_of(production.id), record)
            self.applied += record

    def _forbidden(self, firing: Firing) -> Exception:
        explanation = f"The runtime took the step {firing}, which the rules of delivery forbid."
        return self.breach(firing.rule, explanation)


def take_some(channel: list[bytes], random: Random) -> list[bytes]:
    """Some frames, in any order. A copy of each may stay behind."""
    taken = random.sample(channel, min(len(channel), random.randint(1, 4)))
    for frame in taken:
        if random.random() < 0.7:
            channel.remove(frame)
    return taken


def _decoded(frame: bytes) -> Message:
    (message,), _ = wire.decode(frame)
    return message


def _name(production_id: int) -> str:
    run, serial = divmod(production_id, 1 << 40)
    return f"{run}.{serial}"
