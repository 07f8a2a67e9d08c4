"""The rules as MathML, in a form from which a page builds elements without parsing any markup."""

from functools import cache
from typing import Any
from xml.etree import ElementTree

from docutils.utils.math import MathError

from pointstamp_checker.typesetting.latex import abbreviations, typeset_rule
from pointstamp_checker.typesetting.mathml import to_mathml
from pointstamp_spec.language.terms import Abbreviation, Name, Rule

Formula = str | list[Any]
"""Text, or an element as its tag, its attributes and then its children."""


def formulas_of(rule: Rule) -> dict[str, Any]:
    shown = typeset_rule(rule)
    named: list[Name | Abbreviation] = [*rule.parameters, *rule.outcome, *abbreviations(rule)]
    return {
        "step": _formula(shown.step),
        "guards": [*map(_formula, shown.guards)],
        "contract": [*map(_formula, shown.contract)],
        "updates": [*map(_formula, shown.updates)],
        "definitions": [*map(_formula, shown.definitions)],
        "symbols": {term.symbol: _formula(term.symbol) for term in named},
    }


@cache
def _formula(latex: str) -> Formula:
    try:
        return _tree(ElementTree.fromstring(to_mathml(latex)))
    except (MathError, ElementTree.ParseError):  # A file of changed rules has its own notations.
        return latex


def _tree(element: ElementTree.Element) -> Formula:
    children = [*map(_tree, element)] or [element.text or ""]
    return [element.tag.rpartition("}")[2], element.attrib, *children]
