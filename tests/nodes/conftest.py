import pytest

from pointstamp.nodes import choice
from tests.nodes.local import LocalNodes


@pytest.fixture
def nodes(monkeypatch):
    """Call it with each node's CPUs. A job that is given `ray=` then runs on those nodes."""
    made = []

    def make(*cpus):
        made.append(LocalNodes(cpus))
        monkeypatch.setattr(choice, "manager_for", lambda options: made[-1])
        return made[-1]

    yield make
    for manager in made:
        manager.close()
