from tests.recovery.end_to_end.conftest import folder

__all__ = ["folder"]
