"""What becomes of each theorem under some rules: a proof, a run that refutes it, or neither."""

import json
import tempfile
from pathlib import Path
from typing import NamedTuple

from pointstamp import InputError
from pointstamp_checker.options import DEFAULT_FOLDER
from pointstamp_checker.refutation import find_harms, refute
from pointstamp_checker.storage import schedule_file
from pointstamp_proofs import kernel
from pointstamp_proofs.kernel import KernelError, Result, Status
from pointstamp_proofs.theorems import theorems
from pointstamp_spec.refutation import Refutation
from pointstamp_spec.rule_files import load_rules
from pointstamp_spec.rulebook import RULEBOOK


class Outcome(NamedTuple):
    result: Result
    refutation: Refutation | None = None
    file: Path | None = None
    """Where the refutation's schedule is saved."""

    @property
    def status(self) -> Status:
        return Status.REFUTED if self.refutation else self.result.status


class Harm(NamedTuple):
    """A run that goes wrong in a way of which no theorem speaks."""

    run: Refutation
    file: Path


class Settlement(NamedTuple):
    outcomes: list[Outcome]
    harms: list[Harm]


def settle(rules_file: Path | None = None, seed: int = 0) -> Settlement:
    """Prove what can be proved. Search for runs that refute the rest, and for runs that do harm."""
    rulebook = load_rules(rules_file) if rules_file else RULEBOOK
    try:
        results = kernel.prove(theorems(rulebook), seed)
    except KernelError as error:
        raise InputError(f"the proofs cannot read the rules in {rules_file}: {error}") from error
    unproved = [result.theorem.name for result in results if result.status is not Status.PROVED]
    refutations = refute(rulebook, unproved, rules_file) if unproved else {}
    outcomes = [
        Outcome(result, found, _save(found))
        if (found := refutations.get(result.theorem.name))
        else Outcome(result)
        for result in results
    ]
    harms = [Harm(run, _save(run)) for run in find_harms(rulebook, rules_file).values()]
    return Settlement(outcomes, harms)


def _save(refutation: Refutation) -> Path:
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "schedule.json")
        refutation.save(draft)
        return schedule_file.write(json.loads(draft.read_text()), DEFAULT_FOLDER)
