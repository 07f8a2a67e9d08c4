import runpy
from pathlib import Path

BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "progress_traffic.py"


def test_summing_and_holding_each_save_traffic():
    script = runpy.run_path(str(BENCHMARK))
    job = script["JOBS"]["wordcount-rows"]
    direct, summed, held = (script["measure"](job, 8, mode, 2, 0)[0] for mode in script["MODES"])
    assert direct.messages > 4 * summed.messages > 4 * held.messages > 0
    assert direct.bytes > summed.bytes > held.bytes
