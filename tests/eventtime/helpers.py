from itertools import product

from hypothesis import strategies as st


def everything(epochs):
    return [record for epoch in sorted(epochs) for record in epochs[epoch]]


def every_cut(records):
    for ends in product([False, True], repeat=len(records)):
        epochs = [[]]
        for record, is_end in zip(records, ends, strict=True):
            epochs[-1].append(record)
            epochs += [[]] * is_end
        yield epochs


@st.composite
def cut(draw, items):
    """The items as epochs, some of them empty."""
    ends = sorted(draw(st.lists(st.integers(0, len(items)), max_size=4)))
    return [items[start:stop] for start, stop in zip([0, *ends], [*ends, len(items)], strict=True)]


shapes = st.fixed_dictionaries(
    {
        "workers": st.integers(1, 4),
        "batch_size": st.sampled_from([1, 2, None]),
        "seed": st.integers(0, 99),
    }
)
