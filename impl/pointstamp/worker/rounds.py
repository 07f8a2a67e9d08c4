"""The limit on a loop's rounds, which turns a loop that does not converge into an error."""

from pointstamp.errors import OperatorError
from pointstamp_spec.plan import Stage
from pointstamp_spec.time import LAST_ROUND, Time

DEFAULT_MAX_ROUNDS = 100_000


def check_rounds(stage: Stage, time: Time) -> None:
    """Refuse a callback in a round that one of the loops around it may not reach."""
    for depth, loop, max_rounds in stage.round_limits:
        counter = time.counters[depth]
        # A loop that goes on after it has drained counts anew, and may do that as many times.
        if counter > max_rounds and max(divmod(counter, LAST_ROUND)) > max_rounds:
            raise OperatorError(
                f"the loop {loop} has not converged after {max_rounds:,} rounds of epoch "
                f"{time.epoch}. If it needs more, raise max_rounds where the loop is made; "
                "max_rounds=None lifts the limit"
            )
