"""Runs of the model in which a theorem is false, or harm is done, under changed rules."""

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
from pointstamp_spec.properties import TERMINATION
from pointstamp_spec.refutation import Refutation
from pointstamp_spec.rulebook import (
    ACCUMULATION,
    BROOKLET,
    DATAFLOW,
    DELIVERY,
    FENCING,
    LOCKING,
    PROPAGATION,
    TRANSLATION,
    WATERMARKS,
    Rulebook,
)

STEPS = {
    DATAFLOW.name: 50_000,
    PROPAGATION.name: 30_000,
    ACCUMULATION.name: 30_000,
    FENCING.name: 30_000,
    DELIVERY.name: 100_000,
    WATERMARKS.name: 100_000,
    BROOKLET.name: 1_000,
    LOCKING.name: 30_000,
    TRANSLATION.name: 10_000,
}
"""How many steps the search of each rule set may take. That is enough to exhaust the instances."""

HARM_STEPS = 6_000
"""How many the search for harms may take in each changed rule set. They show in short runs."""

_STEPS_PER_TURN = 150
_LONGEST_RUN = 60


def refute(
    rulebook: Rulebook, theorems: Collection[str], rules_file: Path | None = None
) -> dict[str, Refutation]:
    """A short run for each of the theorems that a bounded search finds to be false.

    The search is the same each time. That it finds nothing shows nothing. A saved run names
    `rules_file`, so that it can be replayed.
    """
    change = Change(rulebook, rules_file and short(rules_file))
    findings: dict[str, Finding] = {}
    for rule_set, its_theorems in claims.THEOREMS.items():
        if wanted := [name for name in its_theorems if name in theorems]:
            findings |= search(subjects_of(rule_set, rulebook), wanted, STEPS[rule_set])
    return _refutations(findings, change)


def find_harms(rulebook: Rulebook, rules_file: Path | None = None) -> dict[str, Refutation]:
    """Likewise for `claims.HARMS`, and for a run that fails or cannot end.

    No theorem rules these out, so they are worth a search even if all are proved.
    """
    change = Change(rulebook, rules_file and short(rules_file))
    findings: dict[str, Finding] = {}
    for rule_set in change.rule_sets:
        wanted = [name for name in (*claims.HARMS, TERMINATION.name) if name not in findings]
        findings |= search(subjects_of(rule_set, rulebook), wanted, HARM_STEPS)
    return _refutations(findings, change)


def _refutations(findings: dict[str, Finding], change: Change) -> dict[str, Refutation]:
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
