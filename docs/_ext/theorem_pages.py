"""A page for each theorem. Its status comes from running Z3 during the build."""

from collections.abc import Sequence

import z3
from catalogue import Catalogue, catalogue, rules_of
from docutils import nodes
from generated import (
    GeneratingDirective,
    Inline,
    box,
    counted,
    facts,
    figure,
    folded,
    line,
    link,
    listed,
    span,
    table,
)
from lemma_nodes import (
    label_of,
    links_to,
    rule_links,
    sentences,
    statement,
    symbol_table,
    theorem_links,
)
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.typing import ExtensionMetadata

import pointstamp_checker
import pointstamp_proofs
import pointstamp_spec
from pointstamp_checker.pictures.rails import Entry, bands_of, draw_rails
from pointstamp_proofs.kernel import Lemma, Status, Theorem

logger = logging.getLogger(__name__)

_METHODS = {
    "consequence": "Follows from other facts",
    "induction": "By induction on an integer",
    "invariant": "By induction on the steps of a run",
    "step": "Step by step",
}
_ROWS_IN_SIGHT = 10


class ProofDirective(GeneratingDirective):
    @property
    def catalogue(self) -> Catalogue:
        return catalogue(self.config.theorems)

    def run(self) -> list[nodes.Node]:
        self.depends_on(pointstamp_spec, pointstamp_proofs, pointstamp_checker)
        return self.show()

    def show(self) -> list[nodes.Node]:
        raise NotImplementedError

    def status(self, theorem: Theorem) -> nodes.Node:
        status = self.catalogue.results[theorem].status
        return span(f"status status-{status}", status.value)


class ShowTheorem(ProofDirective):
    required_arguments = 1

    def show(self) -> list[nodes.Node]:
        theorem = self.catalogue.theorems[self.arguments[0]]
        opening = [box("claim", line(theorem.prose)), self._verdict(theorem)]
        if not theorem.parts:
            return opening
        parts = [part.lemma for part in theorem.parts]
        entries = self._graph(theorem)
        told = {each.statement.name: each for each in self._told_here(theorem) if each not in parts}
        own = [told[name] for band in bands_of(entries) for name in band.names if name in told]
        symbols = [*(self._lemma(each, theorem) for each in parts), *_key(parts)]
        lemmas = [self._lemma(each, theorem) for each in own]
        if more_symbols := symbol_table(own, known=parts):
            lemmas = [*folded("The symbols that the lemmas add", *more_symbols), *lemmas]
        return [
            *opening,
            _section("In symbols", *symbols),
            _section("Assumptions", *_assumptions(theorem)),
            _section("The lemma graph", _legend(), figure(draw_rails("The lemmas", entries))),
            *([_section("Lemmas", *lemmas)] if lemmas else []),
        ]

    def _verdict(self, theorem: Theorem) -> nodes.Node:
        result = self.catalogue.results[theorem]
        if result.status is Status.OPEN:
            return facts([("Status", [self.status(theorem)]), ("In its place", [theorem.instead])])
        if result.status is not Status.PROVED:
            logger.warning("%s is %s: %s", theorem.name, result.status, "; ".join(result.failures))
        lemmas = len(theorem.lemmas) - len(theorem.axioms)
        work = f"{counted(len(theorem.obligations), 'obligation')} of {counted(lemmas, 'lemma')}"
        run = f" Z3 {z3.get_version_string()} was given {work} when this page was built."
        return facts(
            [
                ("Status", [self.status(theorem), run]),
                ("Failed", listed(result.failures)),
                ("Rules", _rules(self.catalogue, theorem)),
                ("Builds on", theorem_links(self.catalogue.foundations(theorem))),
            ]
        )

    def _told_here(self, theorem: Theorem) -> list[Lemma]:
        homes = self.catalogue.homes
        return [e for e in theorem.lemmas if homes[e] is theorem and e.method != "axiom"]

    def _lemma(self, lemma: Lemma, theorem: Theorem) -> nodes.Node:
        method = f"{_METHODS[lemma.method]}: {counted(len(lemma.obligations), 'obligation')}"
        grounds = facts(
            [
                ("Rules", rule_links(rules_of(lemma))),
                ("Lemmas", links_to(each for each in lemma.uses if each.method != "axiom")),
                ("Axioms", links_to(each for each in lemma.uses if each.method == "axiom")),
            ]
        )
        shown = statement(lemma, *folded(method, grounds))
        is_home = self.catalogue.homes[lemma] is theorem
        return self.labelled(label_of(lemma), shown) if is_home else shown

    def _graph(self, theorem: Theorem) -> dict[str, Entry]:
        """A lemma that is told on another page is drawn, but not what it rests on there."""
        parts = [part.lemma for part in theorem.parts]
        own = list(dict.fromkeys([*parts, *self._told_here(theorem)]))
        entries = {}
        for lemma in dict.fromkeys([*own, *(used for each in own for used in each.uses)]):
            if lemma.method != "axiom":
                uses = [each for each in lemma.uses if lemma in own or each in own]
                entries[lemma.statement.name] = Entry(
                    lemma.statement.name,
                    [each.statement.name for each in uses if each.method != "axiom"],
                    link=f"{self.catalogue.homes[lemma].name}.html#{label_of(lemma)}",
                    tooltip=lemma.statement.prose,
                    look="accent strong" if lemma in parts else "" if lemma in own else "faint",
                )
        return entries


class ShowTheorems(ProofDirective):
    def show(self) -> list[nodes.Node]:
        rows = [
            box(
                "theorem-row",
                line(self.status(theorem), " ", *theorem_links([theorem])),
                line(theorem.prose, f" In its place: {theorem.instead}" * (not theorem.parts)),
            )
            for theorem in self.catalogue.theorems.values()
        ]
        return [box("theorem-list", *rows)]


class ShowTally(ProofDirective):
    def show(self) -> list[nodes.Node]:
        results, lemmas = self.catalogue.results.values(), self.catalogue.homes
        rows = [
            (span(f"status status-{status}", status.value), span("", *theorem_links(theorems)))
            for status in Status
            if (theorems := [result.theorem for result in results if result.status is status])
        ]
        axioms = len(self.catalogue.axioms)
        obligations = sum(len(lemma.obligations) for lemma in lemmas)
        summary = line(
            f"When these pages were built, Z3 {z3.get_version_string()} was given "
            f"{counted(obligations, 'obligation')}, for {counted(len(results), 'theorem')} with "
            f"{counted(len(lemmas) - axioms, 'lemma')} and {counted(axioms, 'axiom')}."
        )
        return [summary, table(["Status", "Theorems"], rows)]


class ShowAxioms(ProofDirective):
    """Every axiom, under the first theorem that assumes it."""

    def show(self) -> list[nodes.Node]:
        sections: list[nodes.Node] = []
        earlier: list[Lemma] = []
        for theorem in self.catalogue.theorems.values():
            if axioms := [e for e in self.catalogue.axioms if self.catalogue.homes[e] is theorem]:
                symbols = symbol_table(axioms, known=earlier)
                new = folded("The symbols that these add", *symbols) if symbols else []
                sections.append(_section(f"For {theorem.name}", *new, *map(self._axiom, axioms)))
                earlier += axioms
        return sections

    def _axiom(self, axiom: Lemma) -> nodes.Node:
        users = self.catalogue.resting_on(axiom)
        listing = folded(
            f"Assumed by {counted(len(users), 'theorem')}", line(*theorem_links(users))
        )
        return self.labelled(label_of(axiom), statement(axiom, *listing))


def _rules(known: Catalogue, theorem: Theorem) -> list[Inline]:
    rules = known.rules_of(theorem)
    ties = {
        "A part speaks of ": [r for r in rules if known.speaks_of(theorem, r)],
        "It needs a guard of ": [r for r in rules if known.needs(theorem, r, "guard")],
        "It needs the contract of ": [r for r in rules if known.needs(theorem, r, "contract")],
    }
    return sentences((opening, rule_links(tied)) for opening, tied in ties.items())


def _assumptions(theorem: Theorem) -> list[nodes.Node]:
    axioms, trusted = theorem.axioms, link("trusted", "what every proof trusts")
    if not axioms:
        return [line("It assumes no axiom, and only ", trusted, ".")]
    rows = [(*links_to([axiom]), axiom.statement.prose) for axiom in axioms]
    listing = table(["Axiom", "Assumes"], rows)
    return [
        line("Besides ", trusted, f", it assumes {counted(len(axioms), 'axiom')}."),
        *(folded("The axioms", listing) if len(axioms) > _ROWS_IN_SIGHT else [listing]),
    ]


def _key(parts: Sequence[Lemma]) -> list[nodes.Node]:
    listing = symbol_table(parts)
    is_short = sum(len(list(each.findall(nodes.row))) for each in listing) <= _ROWS_IN_SIGHT
    return folded("What the symbols mean", *listing, is_open=is_short)


def _legend() -> nodes.Node:
    return line(
        "Each lemma rests on those that its rails lead down to. Grey ones are told on the page of "
        "another theorem, and those in a band are proved together. ",
        link("reading-a-theorem", "More on reading this page"),
        ".",
    )


def _section(title: str, *children: nodes.Node) -> nodes.section:
    return nodes.section("", nodes.title(text=title), *children, ids=[nodes.make_id(title)])


def setup(app: Sphinx) -> ExtensionMetadata:
    app.setup_extension("theorem_stubs")
    app.add_directive("theorem", ShowTheorem)
    app.add_directive("theorems", ShowTheorems)
    app.add_directive("proof-tally", ShowTally)
    app.add_directive("axioms", ShowAxioms)
    # Each reading process would run the solver again.
    return {"parallel_read_safe": False}
