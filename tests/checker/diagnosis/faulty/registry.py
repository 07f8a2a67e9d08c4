from tests.checker.flows import flow_of, gathered

FAULTS = {}
"""For each name, a flow, the options of its check, and what the explanation must say."""


def fault(*phrases, sample=([9, 3, 2], [7, 12]), **options):
    def add(body):
        is_vertex = isinstance(body, type)
        flow = flow_of(gathered(body) if is_vertex else body, sample)
        FAULTS[body.__name__] = flow, options, phrases
        return body

    return add
