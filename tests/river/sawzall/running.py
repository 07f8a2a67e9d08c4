from pointstamp import river
from tests.simulation import simulate


def flow_of(text, **params):
    return river.from_text(text, "sawzall", params=params)


def tables(text, records, workers=1, batch_size=2, seed=0, **params):
    """The rows of each output that has any, after one epoch."""
    flow = flow_of(text, **params)
    found = simulate(flow, {"input": [records]}, workers, seed=seed, batch_size=batch_size)
    return {name: sorted(epochs[0]) for name, epochs in found.items() if epochs}
