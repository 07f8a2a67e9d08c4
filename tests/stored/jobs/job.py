"""A job that is interrupted, and later resumed."""

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pointstamp as ps

HOLD = "POINTSTAMP_TEST_HOLD"
"""Names a file while the checkpoint is made. A vertex makes it when it is time to stop."""


@dataclass(frozen=True)
class Job:
    build: Callable[[], ps.Dataflow]
    before: dict[str, list[list]]
    """Each input's epochs up to the checkpoint. The last is still open."""
    after: dict[str, list[list]]
    """The rest of the open epoch, and then any more. An input that is left out has one epoch."""
    expected: Callable[[dict], dict]
    """From each input's whole epochs, each output's records in any order."""
    outputs: tuple[str, ...] = ("results",)
    approximate: tuple[str, ...] = ()
    """The outputs of which only the first field is compared."""
    mode: str = "snapshot"
    says_when: bool = False
    """Whether one of its vertices says when to stop. If not, it is left to come to rest."""

    def interrupt(self):
        with suppress(KeyboardInterrupt), self._start() as job:
            for name, epochs in self.before.items():
                job.input(name).send_epoch(epochs[0])
                if name not in self.after:
                    job.input(name).close()
            for name in self.outputs:
                job.probe(name).wait(0)
            _send(job, {name: self.before[name][1:] for name in self.after})
            if self.says_when:
                wait_for(Path(os.environ[HOLD]).exists)
            else:
                _wait_for_rest()
            if self.mode == "log":
                raise KeyboardInterrupt  # A stop would fold the log into a snapshot.
            job.stop()
            job.wait()

    def resume(self):
        """Returns what its outputs hold at the end, and what they should."""
        with self._start() as job:
            for name, epochs in self.before.items():
                assert job.input(name).records == sum(map(len, epochs))
            _send(job, self.after)
        expected = {name: as_lines(each) for name, each in self.expected(self.whole()).items()}
        return {name: as_lines(self._records(name)) for name in self.outputs}, expected

    def whole(self):
        """Each input's epochs, before and after."""
        whole = {}
        for name, (*closed, begun) in self.before.items():
            rest, *later = self.after.get(name, [[]])
            whole[name] = [*closed, begun + rest, *later]
        return whole

    def _records(self, output):
        records = map(json.loads, Path(f"{output}.jsonl").read_text().splitlines())
        return [record[:1] for record in records] if output in self.approximate else records

    def _start(self):
        return ps.start(
            self.build(),
            outputs={name: f"{name}.jsonl" for name in self.outputs},
            workers=2,
            checkpoint_dir="checkpoints",
            checkpoint_mode=self.mode,
            checkpoint_every=0.5,
        )


def _send(job, inputs):
    for name, (*closed, begun) in inputs.items():
        for epoch in closed:
            job.input(name).send_epoch(epoch)
        job.input(name).send_batch(begun)


def _wait_for_rest():
    """A job takes checkpoints only while something happens in it, or if it has alarms."""
    earlier = None
    for _ in range(4):
        if (files := set(Path("checkpoints").iterdir())) == earlier:
            return
        earlier = files
        time.sleep(3)


def output_all(streams):
    """One output for many streams, with each record after its stream's name."""
    first, *others = (
        stream.map(lambda record, name=name: (name, plain(record)))
        for name, stream in streams.items()
    )
    first.concat(*others).output("results")


def all_of(records):
    """What `output_all` gives for these records."""
    return {"results": [(name, plain(each)) for name, some in records.items() for each in some]}


def plain(value):
    if isinstance(value, tuple | list):
        return [plain(each) for each in value]
    return round(value, 6) if isinstance(value, float) else value


def as_lines(records):
    return sorted(json.dumps(record) for record in records)


def wait_for(condition):
    while not condition():
        time.sleep(0.005)
