from tests.recovery.end_to_end.conftest import folder, python, spawn

__all__ = ["folder", "python", "spawn"]
