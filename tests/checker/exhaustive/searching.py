from pointstamp_checker.api import scenario_of
from pointstamp_checker.bench import Bench, Conditions
from pointstamp_checker.choosers import no_preference
from pointstamp_checker.exhaustive.search import Resources, Search
from pointstamp_checker.options import PROPERTY_NAMES
from pointstamp_checker.schedule import Setting

RELAY = "pointstamp_checker.exhaustive.relay:build"


def relay(epochs, rounds, workers=2):
    return scenario_of(RELAY, workers, {"epochs": epochs, "rounds": rounds})


def bench_for(scenario, crashes=0, properties=PROPERTY_NAMES):
    return Bench(scenario, Conditions(frozenset(properties), crashes=crashes))


def searched(bench, in_flight=1, reduces=False, spare_cores=0):
    """The search, and the breach that ended it."""
    search = Search(bench, in_flight, reduces, Resources(1 << 31, spare_cores))
    breaches = [trial.run.breach for trial in search.trials()]
    return search, breaches[-1]


def with_baseline(bench):
    bench.run(Setting(), no_preference, lock_step=False)
    return bench
