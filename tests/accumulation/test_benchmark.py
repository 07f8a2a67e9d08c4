import runpy
from pathlib import Path

BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "progress_traffic.py"


def test_summing_and_holding_each_save_traffic():
    script = runpy.run_path(str(BENCHMARK))
    job = script["JOBS"]["wordcount-rows"]
    runs = (script["measure"](job, 8, mode, 2, 0)[0] for mode in script["MODES"])
    direct, relayed, summed, held = runs
    assert direct.messages > relayed.messages > summed.messages
    assert direct.messages > 4 * summed.messages > 4 * held.messages > 0
    assert direct.bytes > summed.bytes > held.bytes
