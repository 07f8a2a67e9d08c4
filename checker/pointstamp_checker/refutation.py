"""Runs of the model in which a theorem is false, under changed rules."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from random import Random

from pointstamp_checker.alone import claims, searching
from pointstamp_checker.alone.changes import Change
from pointstamp_checker.alone.files import refutation_of
from pointstamp_checker.alone.instances import INSTANCES, InstanceSubject
from pointstamp_checker.alone.probes import probes
from pointstamp_checker.alone.searching import BreadthFirst
from pointstamp_checker.alone.subject import Finding, Subject
from pointstamp_checker.storage.references import short
from pointstamp_spec.refutation import Refutation
from pointstamp_spec.rulebook import DATAFLOW, FENCING, PROPAGATION, Rulebook

STEPS = {DATAFLOW.name: 50_000, PROPAGATION.name: 30_000, FENCING.name: 30_000}
"""How many steps the search of each rule set may take. That is enough to exhaust the instances."""

_STEPS_PER_TURN = 150
_LONGEST_RUN = 60


def refute(
    rulebook: Rulebook, theorems: Collection[str], rules_file: Path | None = None
) -> dict[str, Refutation]:
    """A short run for each of the theorems that a bounded search finds to be false.

    The search is the same each time. That it finds nothing shows nothing. Besides theorems, it
    knows the names in `claims.HARMS`. A saved run names `rules_file`, so that it can be replayed.
    """
    change = Change(rulebook, rules_file and short(rules_file))
    findings: dict[str, Finding] = {}
    for rule_set, its_theorems in claims.THEOREMS.items():
        wanted = [name for name in its_theorems if name in theorems]
        if rule_set in change.rule_sets:
            wanted += [name for name in claims.HARMS if name in theorems and name not in findings]
        if wanted:
            findings |= search(subjects_of(rule_set, rulebook), wanted, STEPS[rule_set])
    return {name: refutation_of(searching.shrink(each), change) for name, each in findings.items()}


def subjects_of(rule_set: str, rulebook: Rulebook) -> Sequence[Subject]:
    if rule_set == DATAFLOW.name:
        return probes(rulebook)
    return [InstanceSubject(instance, rulebook) for instance in INSTANCES[rule_set]]


def search(
    subjects: Sequence[Subject], wanted: Collection[str], steps: int, enough: Collection[str] = ()
) -> dict[str, Finding]:
    """The subjects take turns. Each turn goes on breadth first, and then takes random runs.

    It ends once all the wanted claims are false, or one of those that are `enough`.
    """
    found: dict[str, Finding] = {}

    def note(findings: Iterable[Finding]) -> None:
        for finding in findings:
            claim = finding.breach.theorem
            if claim in wanted:
                found[claim] = min(found.get(claim, finding), finding, key=lambda f: len(f.moves))

    random, searches = Random(0), [BreadthFirst(subject) for subject in subjects]
    while steps > 0 and searches and found.keys().isdisjoint(enough):
        for each in searches:
            before = each.transitions
            each.advance(_STEPS_PER_TURN)
            note(each.findings.values())
            steps -= each.transitions - before
            goal = steps - _STEPS_PER_TURN * (not each.is_complete)
            while steps > goal:
                chooser = searching.randomly(each.subject, random)
                run = searching.run(each.subject, chooser, _LONGEST_RUN)
                note(run.findings.values())
                steps -= len(run.moves) + 1
            if len(found) == len(wanted):
                return found
        searches = [each for each in searches if not each.is_complete]
    return found
