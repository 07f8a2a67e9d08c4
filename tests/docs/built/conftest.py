"""These need Sphinx, and `tox -e docs` runs them."""

import os

import pytest


@pytest.fixture(scope="package", autouse=True)
def with_sphinx():
    if not os.environ.get("POINTSTAMP_TEST_DOCS"):
        pytest.skip("run `tox -e docs`")
