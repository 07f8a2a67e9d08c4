"""The theorems of a build: what each rests on, where each lemma is told, and the verdicts."""

import pkgutil
from collections.abc import Sequence
from functools import cache, cached_property

from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

from pointstamp_proofs.kernel import Lemma, Result, Theorem, prove


class Catalogue:
    def __init__(self, theorems: Sequence[Theorem]) -> None:
        self.theorems = {theorem.name: theorem for theorem in theorems}
        self.lemmas = {theorem: theorem.lemmas for theorem in theorems}
        self.homes: dict[Lemma, Theorem] = {}
        """The theorem whose page tells a lemma: the first that has it."""
        for theorem in theorems:
            for lemma in self.lemmas[theorem]:
                self.homes.setdefault(lemma, theorem)

    @cached_property
    def results(self) -> dict[Theorem, Result]:
        """From one run of the solver."""
        return {result.theorem: result for result in prove(list(self.theorems.values()))}

    @property
    def axioms(self) -> list[Lemma]:
        return [lemma for lemma in self.homes if lemma.method == "axiom"]

    def rules_of(self, theorem: Theorem) -> list[str]:
        used = {rule for lemma in self.lemmas[theorem] for rule in rules_of(lemma)}
        systems = dict.fromkeys(lemma.system for lemma in self.lemmas[theorem] if lemma.system)
        return list(dict.fromkeys(r for system in systems for r in system.steps if r in used))

    def about(self, rule: str) -> list[Theorem]:
        return [theorem for theorem in self.theorems.values() if rule in self.rules_of(theorem)]

    def resting_on(self, lemma: Lemma) -> list[Theorem]:
        return [theorem for theorem, lemmas in self.lemmas.items() if lemma in lemmas]


def rules_of(lemma: Lemma) -> list[str]:
    """The rules for which the lemma has an obligation."""
    names = {obligation.name for obligation in lemma.obligations}
    steps = lemma.system.steps if lemma.system else ()
    return [rule for rule in steps if f"{lemma.statement.name}: {rule}" in names]


@cache
def catalogue(reference: str) -> Catalogue:
    return Catalogue(pkgutil.resolve_name(reference)())


def setup(app: Sphinx) -> ExtensionMetadata:
    """The setting `theorems` names the function that lists them."""
    app.add_config_value("theorems", "pointstamp_proofs.theorems:theorems", "env", str)
    return {"parallel_read_safe": True}
