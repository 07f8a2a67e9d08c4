"""Directives that show the specification, and the check that each rule is shown exactly once."""

import inspect

from docutils import nodes
from generated import GeneratingDirective, box, code, formula, line, table
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging
from sphinx.util.typing import ExtensionMetadata
from typeset import operators, placeholders, typeset, typeset_rule, typeset_update

import pointstamp_spec
from pointstamp_spec import recovery, rules
from pointstamp_spec.properties import PROPERTIES

logger = logging.getLogger(__name__)

_SHOWN = "rules-shown"
_RULES = [*rules.RULES.values(), *recovery.RULES.values()]
_MODULES = {"rules": rules, "recovery": recovery}


class ShowRule(GeneratingDirective):
    """The rule of the given name: its prose, then the inference rule."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        self.depends_on(pointstamp_spec)
        by_name = {rule.name: rule for rule in _RULES}
        (name,) = self.arguments
        if name not in by_name:
            raise self.error(f"there is no rule {name!r}; there are: {', '.join(by_name)}")
        # Sphinx keeps a page's metadata up to date in incremental and parallel builds.
        self.env.metadata[self.env.docname].setdefault(_SHOWN, []).append(name)
        rule = typeset_rule(by_name[name])
        figure = box(
            "inference-rule",
            *_part("guards", rule.guards),
            *_part("contract", rule.contract),
            box("conclusion", *_part("step", [rule.step]), *_part("updates", rule.updates)),
            *_part("where", rule.definitions),
        )
        return [line(by_name[name].prose), figure]


def _part(label: str, formulas: list[str]) -> list[nodes.Node]:
    if not formulas:
        return []
    shown = box("formulas", *(line(formula(latex)) for latex in formulas))
    return [box(f"rule-{label}", box("rule-label", line(label)), shown)]


class ShowVariables(GeneratingDirective):
    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        self.depends_on(pointstamp_spec)
        rows = [
            (formula(typeset(v[placeholders(v.indices)])), v.sort.name.lower(), v.prose)
            for v in _MODULES[self.arguments[0]].VARIABLES
        ]
        return [table(["Variable", "Sort", "Meaning"], rows)]


class ShowInitialState(GeneratingDirective):
    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        self.depends_on(pointstamp_spec)
        updates = [typeset_update(update) for update in _MODULES[self.arguments[0]].INITIALLY]
        return [box("inference-rule", *_part("initially", updates))]


class ShowOperators(GeneratingDirective):
    def run(self) -> list[nodes.Node]:
        self.depends_on(pointstamp_spec)
        rows = [
            (
                formula(typeset(operator(*placeholders(operator.parameters)))),
                code(operator.name),
                inspect.getdoc(operator.meaning) or "",
            )
            for operator in operators()
        ]
        return [table(["Notation", "In the source", "Meaning"], rows)]


class ShowProperties(GeneratingDirective):
    def run(self) -> list[nodes.Node]:
        self.depends_on(pointstamp_spec)
        rows = [(code(each.name), each.meaning, each.premise) for each in PROPERTIES]
        return [table(["Property", "Meaning", "Premise"], rows)]


def check_each_rule_is_shown_once(app: Sphinx, env: BuildEnvironment) -> None:
    shown = [(name, page) for page, data in env.metadata.items() for name in data.get(_SHOWN, [])]
    for rule in _RULES:
        pages = [page for name, page in shown if name == rule.name]
        if not pages:
            logger.warning("the rule %r is never shown", rule.name)
        elif len(pages) > 1:
            logger.warning("the rule %r is shown more than once: %s", rule.name, ", ".join(pages))


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_directive("rule", ShowRule)
    app.add_directive("state-variables", ShowVariables)
    app.add_directive("initial-state", ShowInitialState)
    app.add_directive("operators", ShowOperators)
    app.add_directive("properties", ShowProperties)
    app.connect("env-updated", check_each_rule_is_shown_once)
    return {"parallel_read_safe": True}
