import pickle

from pointstamp.eventtime.timeline import Timeline
from pointstamp.eventtime.windows.folds import Fold


def test_a_fold_keeps_nothing_from_itertools_which_python_3_14_cannot_copy():
    pickled = pickle.dumps(Fold(7, max, Timeline(has_dates=False)).maker())
    assert b"itertools" not in pickled
    assert pickle.loads(pickled)() == 7
