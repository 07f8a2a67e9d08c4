from dataclasses import fields
from typing import get_args

import pytest

from pointstamp_spec import recovery, rules
from pointstamp_spec.actions import Action
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import every
from pointstamp_spec.rules import claims, p, v, view, x


@pytest.mark.parametrize("kind", get_args(Action))
def test_every_action_has_a_rule_whose_parameters_are_its_fields(kind):
    parameters = [parameter.name for parameter in (rules.RULES | recovery.RULES)[kind].parameters]
    assert parameters == [field.name for field in fields(kind)]


@pytest.mark.parametrize(
    "build",
    [
        lambda: op.plus(view[p], claims[p]),
        lambda: view[v],
        lambda: view[p].becomes(claims[p]),
        lambda: every(x, view[p], view[p]),
    ],
)
def test_a_term_of_the_wrong_sort_is_refused(build):
    with pytest.raises(TypeError, match="takes"):
        build()
