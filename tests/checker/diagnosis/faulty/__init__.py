"""Flows with the mistakes that new users make. The line to blame ends in a comment."""

from tests.checker.diagnosis.faulty import (
    arrival,
    checkpoints,
    endless,
    impurity,
    mutation,
    sharing,
)
from tests.checker.diagnosis.faulty.registry import FAULTS

__all__ = ["FAULTS", "arrival", "checkpoints", "endless", "impurity", "mutation", "sharing"]
