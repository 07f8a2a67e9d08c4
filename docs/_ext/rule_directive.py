"""The directive that shows a rule, and the check that each rule is shown exactly once."""

from collections.abc import Hashable, Sequence

from catalogue import Catalogue, catalogue
from docutils import nodes
from generated import (
    GeneratingDirective,
    Inline,
    box,
    code,
    counted,
    facts,
    folded,
    formula,
    line,
    link,
    listed,
    span,
    table,
)
from lemma_nodes import links_to, sentences, theorem_links
from runtime_ties import StaleTieError, functions_of, mutants_of
from source_pages import source_link
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging
from sphinx.util.typing import ExtensionMetadata
from worked_steps import WorkedStep, worked_step

import pointstamp
import pointstamp_checker
import pointstamp_model
import pointstamp_proofs
import pointstamp_spec
from pointstamp_checker.typesetting.latex import typeset, typeset_rule, typeset_variable
from pointstamp_checker.typesetting.values import show
from pointstamp_spec.language.terms import Rule, Sort, Variable
from pointstamp_spec.rulebook import DATAFLOW, RULEBOOK

logger = logging.getLogger(__name__)

_SHOWN = "rules-shown"
_PACKAGES = pointstamp, pointstamp_checker, pointstamp_model, pointstamp_proofs, pointstamp_spec


class ShowRule(GeneratingDirective):
    """The rule of the given name: its prose, the inference rule, a worked step, and its ties."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        self.depends_on(*_PACKAGES)
        (name,) = self.arguments
        if name not in RULEBOOK:
            raise self.error(f"there is no rule {name!r}; there are: {', '.join(RULEBOOK)}")
        self.note(_SHOWN, name)
        step = worked_step(name)
        if step is None:
            raise self.error(f"none of the runs that were tried takes a step of {name!r}")
        prose = self.labelled(f"rule-{name}", line(RULEBOOK[name].prose))
        shown = [prose, _inference_rule(RULEBOOK[name]), *_worked(step), self._ties(name)]
        return [*shown, *_preserved(catalogue(self.config.theorems), name)]

    def _ties(self, name: str) -> nodes.Node:
        try:
            functions, mutants = functions_of(name), mutants_of(name)
        except StaleTieError as error:
            raise self.error(str(error)) from None
        faults = [source_link(self, each.fault.__code__, each.name) for each in mutants]
        for fault, mutant in zip(faults, mutants, strict=True):
            fault["reftitle"] = mutant.description
        return facts(
            [
                ("Theorems", _theorems(catalogue(self.config.theorems), name)),
                ("Runtime", listed(source_link(self, each) for each in functions)),
                ("Mutants", listed(faults)),
            ]
        )


def _theorems(known: Catalogue, rule: str) -> list[Inline]:
    theorems = known.theorems.values()
    ties = {
        "Its guards are needed for ": [t for t in theorems if known.needs(t, rule, "guard")],
        "Its contract is needed for ": [t for t in theorems if known.needs(t, rule, "contract")],
    }
    spoken_of = listed(
        span("", *theorem_links([theorem]), " (", *links_to(parts), ")")
        for theorem in theorems
        if (parts := known.speaks_of(theorem, rule))
    )
    needed = [(opening, theorem_links(tied)) for opening, tied in ties.items()]
    return sentences([("It is spoken of in ", spoken_of), *needed])


def _preserved(known: Catalogue, rule: str) -> list[nodes.Node]:
    homes = known.preserved_by(rule)
    if not homes:
        return []
    rows = [(*theorem_links([home]), span("", *links_to(told))) for home, told in homes.items()]
    summary = f"It has to preserve {counted(sum(map(len, homes.values())), 'lemma')}"
    return folded(summary, table(["Told with", "Lemmas"], rows))


def part(label: str, formulas: Sequence[str]) -> list[nodes.Node]:
    if not formulas:
        return []
    shown = box("formulas", *(line(formula(latex)) for latex in formulas))
    return [box(f"rule-part rule-{label}", box("margin", line(label)), shown)]


def _inference_rule(rule: Rule) -> nodes.Node:
    shown = typeset_rule(rule)
    return box(
        "inference-rule",
        *part("guards", shown.guards),
        *part("contract", shown.contract),
        box("conclusion", *part("step", [shown.step]), *part("updates", shown.updates)),
        *part("where", shown.definitions),
    )


def _worked(step: WorkedStep) -> list[nodes.Node]:
    def cell(variable: Variable, indices: tuple[Hashable, ...]) -> list[Inline]:
        places = f"[{', '.join(map(str, indices))}]" if indices else ""
        before, after = (state.read(variable, *indices) for state in (step.before, step.after))
        name = formula(typeset_variable(variable) + places)
        is_kept = before == after
        now = span("unchanged", "the same") if is_kept else _value(variable.sort, after)
        return [name, _value(variable.sort, before), now]

    names = [
        line(formula(f"{typeset(term)} ="), _value(term.sort, value))
        for term, value in step.named_values()
    ]
    cells = [cell(*each) for each in (*step.consulted(), *step.changed())]
    changes = table(["", "Before", "After"], cells, "changes")
    content = box("worked-step", line(*_origin(step)), box("bindings", *names), changes)
    return folded("A worked step", content, is_open=True)


def _origin(step: WorkedStep) -> list[Inline]:
    if step.rule in DATAFLOW.rules:
        number = len(step.history) + 1
        return [f"Step {number} of ", link(f"example-{step.run}", "the example run"), "."]
    if not step.history:
        return ["The first step of the instance ", code(step.run), "."]
    return ["In the instance ", code(step.run), ", after ", *listed(map(code, step.history)), "."]


def _value(sort: Sort, value: Hashable) -> nodes.Node:
    shown = span("value", *(span("value-line", text) for text in show(sort, value)))
    shown["support_smartquotes"] = False
    return shown


def check_each_rule_is_shown_once(app: Sphinx, env: BuildEnvironment) -> None:
    shown = [(name, page) for page, data in env.metadata.items() for name in data.get(_SHOWN, [])]
    for rule in RULEBOOK:
        pages = [page for name, page in shown if name == rule]
        if not pages:
            logger.warning("the rule %r is never shown", rule)
        elif len(pages) > 1:
            logger.warning("the rule %r is shown more than once: %s", rule, ", ".join(pages))


def setup(app: Sphinx) -> ExtensionMetadata:
    app.setup_extension("catalogue")
    app.setup_extension("source_pages")
    app.add_directive("rule", ShowRule)
    app.connect("env-updated", check_each_rule_is_shown_once)
    return {"parallel_read_safe": True}
