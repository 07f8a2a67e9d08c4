"""WarpFlow's public names, in Python and in its language."""

from pointstamp import warp
from pointstamp.warp.wfl.names import function_names
from pointstamp.warp.wfl.operators import OPERATORS
from tests.surface.pins import assert_pinned
from tests.surface.signatures import describe, documented


def test_names_and_signatures():
    assert_pinned("warp.txt", describe(warp))


def test_the_reference_has_every_public_name_and_no_other():
    assert sorted(documented(warp)) == sorted(warp.__all__)


def test_the_functions_and_operators_of_the_language():
    functions = [f"function {name}" for name in sorted(set(function_names()))]
    assert_pinned("wfl.txt", [*functions, *(f"operator {name}" for name in sorted(OPERATORS))])
