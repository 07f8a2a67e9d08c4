"""A small-step interpreter of the specification's rules, which runs users' real vertex code."""

from pointstamp_model.faults import ContractError, UndefinedError
from pointstamp_model.frozen import CopyError
from pointstamp_model.interpreter import WITH_RECOVERY, Model, Step
from pointstamp_model.state import State

__all__ = [
    "WITH_RECOVERY",
    "ContractError",
    "CopyError",
    "Model",
    "State",
    "Step",
    "UndefinedError",
]
