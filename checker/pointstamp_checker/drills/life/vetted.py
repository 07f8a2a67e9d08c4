"""A second command looks a live job's checkpoint over, before it would take the job over."""

import math
from dataclasses import replace
from random import Random
from typing import ClassVar

from pointstamp.errors import CheckpointError, InputError
from pointstamp.recovery.manifest import Manifest
from pointstamp.recovery.rescaling import IN_ATTRIBUTES
from pointstamp.recovery.vetting import vet
from pointstamp_checker.drills.life.drill import LifeDrill
from pointstamp_checker.drills.life.job import Command
from pointstamp_checker.drills.life.sinks import REFUSAL

# One look at a checkpoint has up to about this many disk operations.
_OPERATIONS = 8


class VettedLifeDrill(LifeDrill):
    events_of_life: ClassVar = {"look_on": 3, "try_workers": 4, "balk": 2}
    operations: ClassVar = {**LifeDrill.operations, **events_of_life}

    def look_on(self, random: Random) -> None:
        """The live job commits meanwhile, and so deletes what the command was about to read."""
        newcomer = self.new_job(self.job.command)

        def overtake() -> None:
            self._work(self.job, random)
            self._commit(self.job, random, is_last=False)
            self._publish()

        self.tell("a rightful command looks the checkpoint over, while the job goes on")
        if random.random() < 0.5:
            with newcomer.access.suspended(random.randrange(_OPERATIONS), overtake):
                newcomer.vet()
            return
        overtakings = [overtake] * random.randint(1, 3)

        def admit(manifest: Manifest) -> None:
            """Comes between the reading of a manifest and that of its objects."""
            if overtakings:
                overtakings.pop()()

        vet(newcomer.coordinator, newcomer.keeper, admit)

    def try_workers(self, random: Random) -> None:
        """A look refuses only what a restore would, and all that it can see of attributes."""
        command, saved = self.job.command, self.job.coordinator.manifest.workers
        other = replace(command, workers=random.choice(self.worker_counts))
        self.tell(f"a command for {other.workers} workers looks the checkpoint over")
        early = self._look(other)
        late = None
        try:
            self.start_process(other, is_vetted=False)
        except CheckpointError as error:
            late = error
            self.start_process(replace(command, workers=len(saved)))
        self.tell(f"the look says {early}, and the restore says {late}")
        causes = f"from {len(saved)} to {other.workers} workers", f"--workers {len(saved)}"
        for refusal in filter(None, [early, late]):
            self._judge_refusal(refusal, *causes)
        if early:
            self.require(late, "false alarm", "A command that would have worked was refused.")
            self.require_named(early, IN_ATTRIBUTES)
        elif late and not any(part.log for part in saved):
            is_hidden = IN_ATTRIBUTES not in str(late)
            self.require(is_hidden, "late", "It was refused only after it had fenced the job.")

    def balk(self, random: Random) -> None:
        """A live job's output may look wrong for a moment, so one refusal is not enough."""
        is_direct = self.sink_kind == "plain" and self.job.command.options.at_least_once
        is_asked = is_direct or self.sink_kind == "transactional"
        if not is_asked or not self.job.coordinator.manifest.workers:
            return
        name = random.choice(list(self.job.outboxes))
        destination, is_lasting = self._destinations[name], random.random() < 0.5
        self.tell(f"the sink of {name!r} refuses a command, {'always' if is_lasting else 'once'}")
        destination.refusals = math.inf if is_lasting else 1
        refusal = self._look(self.job.command)
        destination.refusals = 0
        self.require_equal(refusal is not None, is_lasting, "refusal")
        if refusal:
            self.require_named(refusal, REFUSAL)

    def _look(self, command: Command) -> InputError | None:
        before, refusal = self.files(), None
        try:
            self.new_job(command).vet()
        except InputError as error:
            refusal = error
        self.require(self.files() == before, "harm", "A look disturbed the running job.")
        return refusal
