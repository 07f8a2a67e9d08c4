"""Take random schedules of the bundled flows in lock step, and print each flow's steps and time."""

import argparse
import json
import time
from random import Random

from pointstamp_checker import suite
from pointstamp_checker.bench import Bench
from pointstamp_checker.campaign import prepared
from pointstamp_checker.diagnosis import watchdog
from pointstamp_checker.options import Options
from pointstamp_checker.strategies.seeded import lock_step_trials


def measure(bench: Bench, schedules: int, seed: int) -> dict[str, float]:
    trials = lock_step_trials(bench, Random(seed))
    steps = 0
    began, cpu_before = time.perf_counter(), time.process_time()
    for _ in range(schedules):
        run = next(trials).run
        if run.breach is not None:
            raise SystemExit(f"{bench.scenario.name} broke {run.breach.property}")
        steps += len(run.steps)
    seconds, cpu_seconds = time.perf_counter() - began, time.process_time() - cpu_before
    if not bench.uses_model:
        raise SystemExit(f"{bench.scenario.name} ran without the model: {bench.model_obstacle}")
    return {"steps": steps, "seconds": seconds, "cpu_seconds": cpu_seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--schedules", type=int, required=True, help="for each flow")
    parser.add_argument("--seed", type=int, required=True)
    options = parser.parse_args()
    with watchdog(), prepared(Options()) as conditions:
        figures = {
            scenario.name: measure(Bench(scenario, conditions), options.schedules, options.seed)
            for scenario in suite.bundled(2)
        }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
