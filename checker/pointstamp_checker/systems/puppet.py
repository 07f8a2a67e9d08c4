"""What a worker process runs under `--processes`: the real core and links, with no scheduler.

It obeys one command at a time, and answers each with a `Reply` or an exception.
"""

import os
import pickle
from collections import Counter, deque
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from pointstamp.runtime.codec import Frame, decode_envelope, encode_envelope
from pointstamp.runtime.link import Link
from pointstamp.runtime.shipping import unship
from pointstamp.runtime.waiting import Waiter
from pointstamp.worker.effects import Pressure
from pointstamp_checker.diagnosis.watchdog import watchdog
from pointstamp_checker.history import Event
from pointstamp_checker.monitors import termination
from pointstamp_checker.mutants import planted
from pointstamp_checker.mutants.mutant import StaleMutantError
from pointstamp_checker.systems.cluster import addressed
from pointstamp_checker.systems.observed import ObservedCore, Status
from pointstamp_spec.actions import Action


class Reply(NamedTuple):
    events: list[Event]
    enabled: list[Action]
    status: Status
    posted: Counter[int]
    """How many envelopes the command sent to each other worker."""


def run_puppet(worker: int, parent: Link, peers: dict[int, Link]) -> None:
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere), watchdog():
        Puppet(worker, parent, peers).run()


class Puppet:
    _core: ObservedCore

    def __init__(self, worker: int, parent: Link, peers: dict[int, Link]) -> None:
        self._worker = worker
        self._parent = parent
        self._peers = peers
        self._waiter = Waiter([parent, *peers.values()])
        self._unread: dict[Link, deque[Frame]] = {k: deque() for k in (parent, *peers.values())}
        self._mutation = ExitStack()

    def run(self) -> None:
        while frames := self._await(self._parent, 1):
            answer: Reply | Exception
            try:
                posted = self._obey(frames[0])
                core = self._core
                answer = Reply(core.take_events(), core.enabled(), core.status(), posted)
            except StaleMutantError as error:
                answer = error
            except Exception as error:
                answer = termination.failed(error)
            self._parent.send(("reply",), pickle.dumps(answer))

    def _obey(self, command: Frame) -> Counter[int]:
        match command:
            case ("load", mutant), shipped:
                self._mutation.close()
                self._mutation.enter_context(planted(mutant))
                program = unship(bytes(shipped))
                self._core = ObservedCore(program.plan, self._worker, program.workers)
                self._core.offer_scripts(program)
            case ("take", action), _:
                return self._take(action)
            case ("accept", sender, count), _:
                for frame in self._await(self._peers[sender], count):
                    envelope = decode_envelope(*frame)
                    assert not isinstance(envelope, Pressure)
                    self._core.deliver(envelope)
        return Counter()

    def _take(self, action: Action) -> Counter[int]:
        # Encoding comes first, so that a failed step leaves nothing behind for the next run.
        envelopes = addressed(self._core, self._core.take(action))
        frames = [(receiver, encode_envelope(envelope)) for receiver, envelope in envelopes]
        for receiver, frame in frames:
            self._peers[receiver].send(*frame)
        return Counter(receiver for receiver, _ in frames)

    def _await(self, link: Link, count: int) -> list[Frame]:
        """The next frames of one link, while all are kept moving. None, if it closes."""
        while len(self._unread[link]) < count:
            if link.is_closed:
                return []
            for ready in self._waiter.wait():
                ready.write()
                self._unread[ready] += ready.read()
        return [self._unread[link].popleft() for _ in range(count)]
