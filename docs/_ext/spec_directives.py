"""Directives that show the state, the operators and the properties of the specification."""

import inspect

from docutils import nodes
from generated import GeneratingDirective, box, code, formula, table
from rule_directive import part
from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

import pointstamp_spec
from pointstamp_checker.typesetting.latex import operators, placeholders, typeset, typeset_update
from pointstamp_spec import recovery, rules
from pointstamp_spec.properties import LOW_WATERMARK, PROPERTIES
from pointstamp_spec.rulebook import RULE_SETS, RuleSet

# The rules of a dataflow are told in two halves.
_RULE_SETS = {each.name: each for each in RULE_SETS} | {
    name: RuleSet(name, module.VARIABLES, module.INITIALLY, tuple(module.RULES.values()))
    for name, module in {"rules": rules, "recovery": recovery}.items()
}


class RuleSetDirective(GeneratingDirective):
    required_arguments = 1

    def rule_set(self) -> RuleSet:
        self.depends_on(pointstamp_spec)
        (name,) = self.arguments
        if name not in _RULE_SETS:
            raise self.error(f"there is no rule set {name!r}; there are: {', '.join(_RULE_SETS)}")
        return _RULE_SETS[name]


class ShowVariables(RuleSetDirective):
    def run(self) -> list[nodes.Node]:
        rows = [
            (formula(typeset(v[placeholders(v.indices)])), v.sort.name.lower(), v.prose)
            for v in self.rule_set().variables
        ]
        return [table(["Variable", "Sort", "Meaning"], rows)]


class ShowInitialState(RuleSetDirective):
    def run(self) -> list[nodes.Node]:
        updates = [typeset_update(update) for update in self.rule_set().initially]
        return [box("inference-rule", *part("initially", updates))]


class ShowOperators(GeneratingDirective):
    """The operators of each rule set in a section, leaving out those of an earlier one."""

    def run(self) -> list[nodes.Node]:
        self.depends_on(pointstamp_spec)
        sections: list[nodes.Node] = []
        earlier = set()
        for rule_set in RULE_SETS:
            rows = [
                (
                    formula(typeset(operator(*placeholders(operator.parameters)))),
                    code(operator.name),
                    " ".join((inspect.getdoc(operator.meaning) or "").split()),
                )
                for operator in operators(rule_set)
                if operator not in earlier
            ]
            earlier.update(operators(rule_set))
            title = nodes.title(text=f"Operators of the {rule_set.name} rules")
            content = table(["Notation", "In the source", "Meaning"], rows)
            section = nodes.section("", title, content)
            sections.append(self.labelled(f"operators-{rule_set.name}", section))
        return sections


class ShowProperties(GeneratingDirective):
    def run(self) -> list[nodes.Node]:
        self.depends_on(pointstamp_spec)
        listed = *PROPERTIES, LOW_WATERMARK
        rows = [(code(each.name), each.meaning, each.premise) for each in listed]
        return [table(["Property", "Meaning", "Premise"], rows)]


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_directive("state-variables", ShowVariables)
    app.add_directive("initial-state", ShowInitialState)
    app.add_directive("operators", ShowOperators)
    app.add_directive("properties", ShowProperties)
    return {"parallel_read_safe": True}
