"""Worker cores in this process, under a seeded random schedule: list in, list out."""

import random

from pointstamp.batches import as_rows
from pointstamp.dataflow.flow import blueprint_of
from pointstamp.io.intake.numbering import numbered_epochs
from pointstamp.runtime.codec import decode_envelope, encode_envelope
from pointstamp.worker.core import WorkerCore
from pointstamp.worker.effects import Data, Emit, Progress
from pointstamp_checker.dealing import share_of
from pointstamp_spec.program import deal


def simulate(flow, inputs, workers=2, optimise=True, seed=0, batch_size=2):
    """Each output's records by epoch, sorted."""
    plan = flow.plan(optimise)
    epochs = {name: blueprint_of(flow).epochs(name, listed) for name, listed in inputs.items()}
    cores = [WorkerCore(plan, worker, workers) for worker in range(workers)]
    outputs = {name: {} for name in plan.outputs}

    def take(action):
        for effect in cores[action.worker].take(action):
            if isinstance(effect, Emit):
                outputs[effect.output].setdefault(effect.epoch, []).extend(as_rows(effect.batch))
            elif isinstance(effect, Data):
                cores[effect.receiver].deliver(decode_envelope(*encode_envelope(effect)))
            elif isinstance(effect, Progress):
                for core in cores:
                    if core.worker != effect.sender:
                        core.deliver(effect)

    scripts = dict(deal(plan, workers, epochs, batch_size).scripts)
    for name, intake in blueprint_of(flow).intakes.items():
        numbered = numbered_epochs(name, intake, epochs.get(name, []))
        for worker in range(workers):
            scripts[worker, name] = share_of(numbered, worker, workers, batch_size)
    for (worker, name), script in scripts.items():
        for feeding in script:
            cores[worker].offer(plan.inputs[name].name, feeding)
    for core in cores:
        for action in core.starts():
            take(action)
    rng = random.Random(seed)
    while enabled := [action for core in cores for action in core.enabled()]:
        take(rng.choice(enabled))
    assert all(core.is_done for core in cores)
    return {name: in_order(epochs) for name, epochs in outputs.items()}


def in_order(epochs):
    return {epoch: sorted(records, key=repr) for epoch, records in epochs.items() if records}
