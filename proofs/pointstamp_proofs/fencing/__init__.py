"""The theorems of fencing, for any number of runs, checkpoints and crashes.

`vocabulary` reads the rules and states the axioms. `history` shows that the manifests form one
chain, on which `garbage` and `output` rest.
"""

from pointstamp_proofs.fencing import garbage, history, output
from pointstamp_proofs.fencing.vocabulary import WORLD, system_of
from pointstamp_proofs.kernel import Theorem
from pointstamp_spec.rulebook import Rulebook


def theorems(rulebook: Rulebook) -> list[Theorem]:
    system = system_of(rulebook)
    chain = history.chain(system)
    return [
        Theorem(
            "fenced-run-adds-nothing",
            "The surviving history is one chain of manifests, each made from the one before. Once "
            "a newer run has put its claim, an older run puts at most one more manifest, and "
            "confirms none. Once a newer run's manifest is in the chain, an older run cannot "
            "extend the chain or delete its end. No run rewrites a manifest.",
            history.adds_nothing(system, chain),
            WORLD,
        ),
        Theorem(
            "fenced-run-deletes-nothing-live",
            "However late an old run deletes, the store keeps every claim, the newest manifest, "
            "the objects that it refers to, and those that have been put for a checkpoint that "
            "could still follow it.",
            garbage.deletes_nothing_live(system, chain),
            WORLD,
        ),
        Theorem(
            "fenced-run-writes-only-committed-bytes",
            "However late an old run writes, each byte that it writes is the committed output's "
            "byte at that offset. The committed output only grows, and has no gaps. So no byte "
            "that a reader has seen is changed or withdrawn.",
            output.writes_only_committed_bytes(system, chain),
            WORLD,
        ),
    ]
