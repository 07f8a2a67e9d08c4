import pytest

from tests.monitoring.stuck import eventually


@pytest.fixture
def logged(caplog):
    """Waits for a message that has some text, and returns it."""
    return lambda text: eventually(lambda: next((m for m in caplog.messages if text in m), None))
