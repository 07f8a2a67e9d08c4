"""What the pages say, in words and by step number, of the example runs."""

from running_example import model, steps

from pointstamp_spec import recovery, rules
from pointstamp_spec.actions import Crash, Notify, Receive


def counts(bag):
    return {str(point.location): count for point, count in bag.items()}


def test_a_stale_view_holds_the_notification_back_until_step_9():
    run = dict(enumerate(steps("progress"), 1))
    after = {number: step.state for number, (_, _, step) in run.items()}
    assert counts(model().true_counts(after[7])) == {"Sum.out0": 1}
    stale = {"input(numbers).out0": 1, "Sum.in0": -1, "Sum.out0": 2}
    assert counts(after[7].read(rules.view, 0)) == stale
    notify = run[10][1]
    assert isinstance(notify, Notify)
    assert [number for number in run if model().allows(after[number], notify)] == [9]


def test_the_crash_undoes_step_11_and_the_sum_is_published_once():
    run = list(steps("recovery"))
    (_, undone, _), (_, crash, crashed) = run[10:12]
    assert (type(undone), type(crash)) == (Receive, Crash)
    assert [action for _, action, _ in run].count(undone) == 2
    assert [each.payload.thaw() for each in crashed.state.read(recovery.durable, 0).queue] == [[4]]
    assert [each.payload.thaw() for each in run[-1][2].state.read(recovery.published)] == [[7]]
