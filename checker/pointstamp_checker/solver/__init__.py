"""Schedules from Z3, whose constraints are generated from the rules' terms.

`vocabulary` gathers values from the model, `relation` reads the rules over them as one step, and
`unrolling` repeats that step. `enumeration` and `pursuit` put the questions.
"""

from pointstamp_checker.solver.enumeration import Classes, Enumeration
from pointstamp_checker.solver.pursuit import Pursuit, pursue

__all__ = ["Classes", "Enumeration", "Pursuit", "pursue"]
