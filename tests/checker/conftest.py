import sys

import pytest
from click.testing import CliRunner

from pointstamp.cli.main import main
from pointstamp_checker import campaign, goals

LONGER_THAN_ANY_TEST = 3_600.0


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """A check with no budget then ends by its count of schedules, however busy the machine is."""
    monkeypatch.setattr(campaign, "DEFAULT_SECONDS", LONGER_THAN_ANY_TEST)
    monkeypatch.setattr(campaign, "DEFAULT_SECONDS_TO_EXHAUST", LONGER_THAN_ANY_TEST)
    monkeypatch.setattr(goals, "SECONDS_PER_GOAL", LONGER_THAN_ANY_TEST)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture
def cli():
    def invoke(*arguments):
        return CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)

    return invoke
