"""The public names of the Python packages. WarpFlow's are pinned by its own tests."""

import re

import pytest

import pointstamp
import pointstamp_checker
from pointstamp import graph, incremental, learning, river
from pointstamp_checker import generate
from pointstamp_checker.explorer import views
from tests.surface.pins import assert_pinned
from tests.surface.signatures import REFERENCE, describe, documented

MODULES = [pointstamp, graph, incremental, learning, river, pointstamp_checker, generate]


def test_names_and_signatures():
    assert_pinned("python.txt", (line for module in MODULES for line in describe(module)))


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__)
def test_the_reference_has_every_public_name_and_no_other(module):
    assert sorted(documented(module)) == sorted(module.__all__)


def test_the_reference_has_no_other_module():
    modules = set(re.findall(r"currentmodule:: (\S+)", REFERENCE.read_text()))
    assert modules == {module.__name__ for module in MODULES} | {"pointstamp.warp"}


def test_the_keys_of_an_explorers_view():
    assert_pinned("view.txt", sorted(views.View.__annotations__))
