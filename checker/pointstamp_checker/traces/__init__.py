"""Checks the trace of a free-running job, ours or another engine's, against the rules.

A file is taken apart by `reading` into a `header` and `steps`. Their order is known only within
each worker's log, so `interleaving` looks for one in which every step is enabled. `replay` takes a
step by the specification's own rule, on a `window` onto the state, and `explaining` says why not.
"""

from pointstamp_checker.traces.interleaving import validate
from pointstamp_checker.traces.verdict import Verdict

__all__ = ["Verdict", "validate"]
