"""The theorems of a build: what each rests on, where each lemma is told, and the verdicts."""

import pkgutil
from collections.abc import Sequence
from functools import cache, cached_property

from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

from pointstamp_checker.alone.changes import Kind
from pointstamp_checker.necessity import survey
from pointstamp_proofs.kernel import Lemma, Result, Theorem, prove


class Catalogue:
    def __init__(self, theorems: Sequence[Theorem]) -> None:
        self.theorems = {theorem.name: theorem for theorem in theorems}
        self.lemmas = {theorem: theorem.lemmas for theorem in theorems}
        self.homes: dict[Lemma, Theorem] = {}
        """The theorem whose page tells a lemma: the first to state it, or else to use it."""
        stated = {part.lemma: each for each in reversed(theorems) for part in each.parts}
        for theorem in theorems:
            for lemma in self.lemmas[theorem]:
                self.homes.setdefault(lemma, stated.get(lemma, theorem))

    @cached_property
    def results(self) -> dict[Theorem, Result]:
        """From one run of the solver."""
        return {result.theorem: result for result in prove(list(self.theorems.values()))}

    @property
    def axioms(self) -> list[Lemma]:
        return [lemma for lemma in self.homes if lemma.method == "axiom"]

    def foundations(self, theorem: Theorem) -> list[Theorem]:
        """The other theorems of which it uses a part."""
        used = {lemma for lemma in self.lemmas[theorem] if self.homes[lemma] is not theorem}
        return [
            other
            for other in self.theorems.values()
            if any(part.lemma in used and self.homes[part.lemma] is other for part in other.parts)
        ]

    def rules_of(self, theorem: Theorem) -> list[str]:
        """All the rules of the systems that it is about."""
        systems = dict.fromkeys(lemma.system for lemma in self.lemmas[theorem] if lemma.system)
        return list(dict.fromkeys(rule for system in systems for rule in system.steps))

    def speaks_of(self, theorem: Theorem, rule: str) -> list[Lemma]:
        """Its parts that single the rule out. One about most steps singles out none."""
        return [
            lemma
            for lemma in (part.lemma for part in theorem.parts)
            if lemma.system and rule in lemma.steps
            if 2 * len(lemma.steps) <= len(lemma.system.steps)
        ]

    def needs(self, theorem: Theorem, rule: str, kind: Kind) -> bool:
        """Whether the survey's run for some guard of the rule, or clause, refutes the theorem."""
        return rule in self.rules_of(theorem) and (kind, theorem.name) in _broken_without(rule)

    def preserved_by(self, rule: str) -> dict[Theorem, list[Lemma]]:
        """The lemmas that have an obligation for the rule, by their homes."""
        found: dict[Theorem, list[Lemma]] = {theorem: [] for theorem in self.theorems.values()}
        for lemma, home in self.homes.items():
            if rule in rules_of(lemma):
                found[home].append(lemma)
        return {theorem: lemmas for theorem, lemmas in found.items() if lemmas}

    def resting_on(self, lemma: Lemma) -> list[Theorem]:
        return [theorem for theorem, lemmas in self.lemmas.items() if lemma in lemmas]


def rules_of(lemma: Lemma) -> list[str]:
    """The rules for which the lemma has an obligation."""
    names = {obligation.name for obligation in lemma.obligations}
    steps = lemma.system.steps if lemma.system else ()
    return [rule for rule in steps if f"{lemma.statement.name}: {rule}" in names]


@cache
def _broken_without(rule: str) -> set[tuple[Kind, str]]:
    return {(each.kind, each.refutation.theorem) for each in survey(rule=rule) if each.refutation}


@cache
def catalogue(reference: str) -> Catalogue:
    return Catalogue(pkgutil.resolve_name(reference)())


def setup(app: Sphinx) -> ExtensionMetadata:
    """The setting `theorems` names the function that lists them."""
    app.add_config_value("theorems", "pointstamp_proofs.theorems:theorems", "env", str)
    return {"parallel_read_safe": True}
