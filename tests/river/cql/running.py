"""Running CQL programs in this process."""

from pointstamp import river
from tests.simulation import simulate


def run(text, workers=1, params=None, seed=0, **inputs):
    """Each output's records, sorted. An input is a list of epochs."""
    flow = river.from_text(text, "cql", params=params) if isinstance(text, str) else text
    return flattened(simulate(flow, inputs, workers, seed=seed, batch_size=500))


def flattened(outputs):
    return {
        name: ordered(record for records in epochs.values() for record in records)
        for name, epochs in outputs.items()
    }


def ordered(records):
    def key(record):
        return [(each is not None, each) for each in record]

    return sorted(records, key=key)
