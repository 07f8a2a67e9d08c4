from hypothesis import given
from hypothesis import strategies as st

from pointstamp import Position
from pointstamp.io.kafka.offsets import Place, merged, runs_of


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2))), st.data())
def test_a_checkpoint_within_a_batch_resumes_at_exactly_the_records_not_taken(steps, data):
    """Partitions interleave, and have gaps, as after compaction."""
    starts = {0: 5, 1: 0, 2: 9}
    following, messages = dict(starts), []
    for partition, gap in steps:
        messages.append((partition, following[partition] + gap))
        following[partition] += gap + 1
    taken = data.draw(st.integers(0, len(messages)))
    runs = runs_of([partition for partition, _ in messages], [offset for _, offset in messages])
    position = Position(Place(offsets=starts, runs=runs, epoch=3), 3, taken)
    offsets = merged([Position(), position])["offsets"]
    assert [(p, offset) for p, offset in messages if offset >= offsets[p]] == messages[taken:]
