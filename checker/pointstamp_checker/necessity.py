"""Is every guard needed? Each is removed in turn, and a run of the model shows what goes wrong.

To find those runs takes minutes, so they are stored. Each survey takes them again, step by step,
and searches only where that fails. ``python -m pointstamp_checker.necessity`` finds them anew:
all of them, or those of the rule sets that it is given.
"""

import json
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, get_args

from pointstamp_checker.alone import claims, files, searching
from pointstamp_checker.alone.changes import Change, Clause, Kind, clauses, without
from pointstamp_checker.alone.subject import Finding, Subject
from pointstamp_checker.refutation import STEPS, search, subjects_of
from pointstamp_checker.traces.explaining import written
from pointstamp_spec.language.terms import Term
from pointstamp_spec.refutation import Refutation
from pointstamp_spec.rulebook import RULE_SETS

__all__ = ["Necessity", "survey", "without"]

WITNESSES = Path(__file__).with_name("witnesses.json")

_THOROUGHNESS = 2
"""How many times longer than for a refutation a search goes on, when it is asked for."""

# A false theorem says most. Nearly any fault makes this one false too, so it says less.
_MILDER = (claims.RECOVERY_EQUIVALENCE, *claims.HARMS)


class Necessity(NamedTuple):
    rule: str
    kind: Kind
    index: int  # type: ignore[assignment]
    term: Term
    refutation: Refutation | None
    """Its `theorem` may also be one of `claims.HARMS`. None shows only that no run was found."""


class _Case(NamedTuple):
    rule_set: str
    clause: Clause
    term: Term

    @property
    def key(self) -> str:
        """It changes with the term, so that what was stored of another is not taken for it."""
        return f"{self.clause.rule} {self.clause.kind}: {written(self.term)}"


def survey(search_again: bool = False, rule: str | None = None) -> list[Necessity]:
    """What goes wrong without each guard and each clause of a contract, in the rules' order.

    With `rule`, only that rule's are removed.
    """
    witnesses = {} if search_again else json.loads(WITNESSES.read_text())
    necessities = []
    for case in [case for case in _cases() if rule in (None, case.clause.rule)]:
        change = Change.removing(case.clause)
        finding = None
        if witnesses.get(case.key, "unknown") is not None:
            subjects = subjects_of(case.rule_set, change.rulebook)
            finding = _replayed(subjects, witnesses.get(case.key))
            finding = finding or _found(case, subjects, _THOROUGHNESS if search_again else 1)
        refutation = finding and files.refutation_of(finding, change)
        necessities.append(Necessity(*case.clause, case.term, refutation))
    return necessities


def store_witnesses(rule_sets: Collection[str] = ()) -> None:
    """A stored run stays, if it still fits and says no less than the new one."""
    stored, lines = json.loads(WITNESSES.read_text()), []
    for case in _cases():
        subjects = subjects_of(case.rule_set, Change.removing(case.clause).rulebook)
        kept = _replayed(subjects, stored.get(case.key))
        is_searched = not rule_sets or case.rule_set in rule_sets
        found = _found(case, subjects, _THOROUGHNESS) if is_searched else None
        finding = _most_telling([kept, found])
        print(f"{case.clause}: {finding.breach.theorem if finding else 'nothing found'}")
        lines.append(f"  {json.dumps(case.key)}:\n    {json.dumps(finding and _witness(finding))}")
    WITNESSES.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def _cases() -> Iterator[_Case]:
    for rule_set in RULE_SETS:
        for rule in rule_set.rules:
            for kind in get_args(Kind):
                for index, term in enumerate(clauses(rule, kind)):
                    yield _Case(rule_set.name, Clause(rule.name, kind, index), term)


def _found(case: _Case, subjects: Sequence[Subject], thoroughness: int) -> Finding | None:
    theorems = claims.THEOREMS[case.rule_set]
    grave = [name for name in theorems if name not in _MILDER]
    steps = STEPS[case.rule_set] * thoroughness
    found = search(subjects, [*theorems, *claims.HARMS], steps, enough=grave)
    return _most_telling(map(searching.shrink, found.values()))


def _most_telling(findings: Iterable[Finding | None]) -> Finding | None:
    def rank(finding: Finding) -> tuple[int, int]:
        claim = finding.breach.theorem
        return _MILDER.index(claim) if claim in _MILDER else -1, len(finding.moves)

    return min(filter(None, findings), key=rank, default=None)


def _witness(finding: Finding) -> dict[str, Any]:
    subject = finding.subject
    return {
        "claim": finding.breach.theorem,
        "subject": [subject.name, subject.bounds],
        "actions": files.encode_moves(subject, finding.moves),
    }


def _replayed(subjects: Sequence[Subject], witness: dict[str, Any] | None) -> Finding | None:
    for subject in subjects:
        if witness and [subject.name, subject.bounds] == witness["subject"]:
            try:
                moves = files.decode_moves(subject, witness["actions"])
            except ValueError:
                return None
            claim, chooser = witness["claim"], searching.skipping(subject, moves)
            return searching.run(subject, chooser, len(moves), [claim]).findings.get(claim)
    return None


if __name__ == "__main__":
    store_witnesses(sys.argv[1:])
