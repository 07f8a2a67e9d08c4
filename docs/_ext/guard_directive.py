"""The directive that shows what goes wrong without each guard, from runs of the model."""

from itertools import groupby

from catalogue import catalogue
from docutils import nodes
from generated import (
    GeneratingDirective,
    Inline,
    box,
    counted,
    folded,
    formula,
    line,
    link,
    span,
    table,
)
from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

import pointstamp_checker
import pointstamp_model
import pointstamp_spec
from pointstamp_checker.alone.claims import HARMS
from pointstamp_checker.necessity import Necessity, survey
from pointstamp_checker.typesetting.latex import typeset


class ShowGuards(GeneratingDirective):
    def run(self) -> list[nodes.Node]:
        self.depends_on(pointstamp_spec, pointstamp_model, pointstamp_checker)
        necessities = survey()
        broken = [each.refutation.theorem for each in necessities if each.refutation]
        harms = sum(name in HARMS for name in broken)
        tally = line(
            f"Of {len(necessities)} guards and clauses, {len(broken) - harms} are needed by a "
            f"theorem, {harms} by another guarantee, "
            f"and for {len(necessities) - len(broken)} no bad run was found."
        )
        sections = []
        for rule, clauses in groupby(necessities, key=lambda each: each.rule):
            title = nodes.title(text=rule.capitalize())
            origin = line("From the rule ", link(f"rule-{rule}", rule), ".")
            section = nodes.section("", title, origin, *map(self._clause, clauses))
            sections.append(self.labelled(f"guards-of-{rule}", section))
        return [table(["Other guarantee", "Meaning"], HARMS.items()), tally, *sections]

    def _clause(self, necessity: Necessity) -> nodes.Node:
        found = necessity.refutation
        shown = box("symbols", line(formula(typeset(necessity.term))))
        kind = span("kind", "guard" if necessity.kind == "guard" else "contract")
        if found is None:
            return box("clause", shown, line(kind, "No bad run was found."))
        broken: Inline = found.theorem
        if found.theorem in catalogue(self.config.theorems).theorems:
            broken = link(f"theorem-{found.theorem}", found.theorem)
        steps = nodes.enumerated_list("", *(nodes.list_item("", line(s)) for s in found.steps))
        run = folded(f"A run of {counted(len(found.steps), 'step')}", steps, line(found.message))
        return box("clause", shown, line(kind, "Without it, ", broken, " is false."), *run)


def setup(app: Sphinx) -> ExtensionMetadata:
    app.setup_extension("catalogue")
    app.add_directive("guards", ShowGuards)
    return {"parallel_read_safe": True}
