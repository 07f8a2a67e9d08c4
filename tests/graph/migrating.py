"""Worker cores in this process, which are saved and restored under other key maps as they run."""

from collections import Counter

from pointstamp.batches import as_rows
from pointstamp.dataflow.flow import blueprint_of
from pointstamp.key_map import KeyMap
from pointstamp.recovery.core import RecoverableCore
from pointstamp.recovery.manifest import Manifest
from pointstamp.recovery.resuming import recover
from pointstamp.worker.effects import Data, Emit, Marker, Progress, Saved, Write
from pointstamp_spec.actions import Feed, Pause, Snapshot
from pointstamp_spec.program import deal


class Cluster:
    def __init__(self, flow, inputs, chance, workers=2, batch_size=None, log=None):
        self.chance, self.plan, self.log = chance, flow.plan(), log
        self.outputs = {name: {} for name in self.plan.outputs}
        self.objects, self.parts, self.runs = {}, {}, 0
        self.begin(Manifest("job", {}), workers)
        epochs = {name: blueprint_of(flow).epochs(name, listed) for name, listed in inputs.items()}
        for (worker, name), script in deal(self.plan, workers, epochs, batch_size).scripts.items():
            for feeding in script:
                self.cores[worker].offer(self.plan.inputs[name].name, feeding)
        while feeds := [a for a in self.enabled() if isinstance(a, Feed)]:
            self.take(feeds[0])

    def begin(self, manifest, workers):
        self.key_map = manifest.keys_for(workers)
        self.cores = [
            RecoverableCore(self.plan, w, workers, manifest, self.log) for w in range(workers)
        ]
        counts = Counter()
        for core in self.cores:
            recover(core, manifest, self.objects)
            counts.update(dict(core.holdings()))
        for core in self.cores:
            core.begin(list(counts.items()))

    @property
    def backlog(self):
        return sum(len(list(core.messages.items())) for core in self.cores)

    def enabled(self):
        actions = [action for core in self.cores for action in core.enabled()]
        return [action for action in actions if not isinstance(action, Pause)]

    def take(self, action):
        for effect in self.cores[action.worker].take(action):
            if isinstance(effect, Emit):
                epochs = self.outputs[effect.output]
                epochs.setdefault(effect.epoch, []).extend(as_rows(effect.batch))
            elif isinstance(effect, Data):
                self.cores[effect.receiver].deliver(effect)
            elif isinstance(effect, Progress | Marker):
                for core in self.cores:
                    if core.worker != effect.sender:
                        core.deliver(effect)
            elif isinstance(effect, Write):
                self.objects[effect.name] = memoryview(b"".join(effect.chunks))
            elif isinstance(effect, Saved):
                self.parts[effect.worker] = effect.part

    def run(self, steps):
        """Returns whether there is more to do."""
        for _ in range(steps):
            if not (enabled := self.enabled()):
                assert all(core.is_done for core in self.cores)
                return False
            self.take(self.chance.choice(enabled))
        return True

    def checkpoint(self):
        """Returns the bytes that it wrote."""
        before = set(self.objects)
        for kind in Pause, Snapshot:
            for core in self.cores:
                self.take(kind(core.worker))
        return sum(len(self.objects[name]) for name in self.objects.keys() - before)

    def migrate(self):
        self.checkpoint()
        self.runs += 1
        workers = self.chance.randint(1, 4)
        first, last = sorted(self.chance.sample(range(1024), 2))
        key_map = KeyMap.even(workers).move(first, last, self.chance.randrange(workers))
        manifest = Manifest(
            "job",
            {},
            run=self.runs,
            workers=[self.parts[core.worker] for core in self.cores],
            key_map=key_map.stored(),
            saved_key_map=self.key_map.stored(),
        )
        self.begin(manifest, workers)
