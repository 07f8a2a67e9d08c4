"""Cases for schedule files. People edit them, so they have no checksum."""

import json

import pointstamp as ps
from pointstamp_checker import replay
from pointstamp_checker.storage import schedule_file, values
from tests.fuzz.judging import refused
from tests.fuzz.mutation import damaged, edited
from tests.fuzz.samples import SCHEDULES

_VALUES = [
    {"tuple": [1, {"dict": [["a", {"set": [2]}]]}]},
    {"frozenset": [{"bytes": "21"}, {"int": "0x10"}, {"float": "inf"}, {"complex": "1j"}]},
    [{"Decimal": "1.5"}, {"Fraction": "1/3"}, {"UUID": "0" * 32}, {"date": "2024-01-01"}],
    [{"zoned": ["2024-01-01T12:00:00+01:00", "Europe/Paris"]}, {"timedelta": [1, 2, 3]}],
    [{"numpy": ["<i8", [1, 2]]}, {"numpy": ["<U3", "abc"]}],
    {"instance": ["pointstamp_spec.time", "time.py", "Time", [1, {"tuple": []}]]},
    {"instance": ["pointstamp_spec.graph", "graph.py", "Role", "input"]},
    {"instance": ["pointstamp.io.marks", "marks.py", "Idle", {"dict": [["partition", 1]]}]},
]
_COSTLY = "1e999999999", "<U500000000", "(99999,9999)i8", "Europe", "1/0"
_OF_THE_MODEL = {"claim": "notification-safety", "rules": {"changed": []}, "late_starts": False}
_MOVES = [
    {"action": "crash", "worker": 0},
    {"action": "notify", "worker": 0, "stage": "min", "time": [0]},
    {"action": "operation", "name": "finish", "arguments": []},
    *("snapshot", "log", "commit", "recover", "disk-fault", "start", "deviate"),
]


def _file(chance, folder):
    sample = chance.choice(sorted(SCHEDULES.glob("*.json")))
    stored, path = json.loads(sample.read_bytes()), folder / "schedule.json"
    if not chance.randrange(5):
        stored |= _OF_THE_MODEL | {"probe": False, "properties": ["notification-safety"]}
    elif not chance.randrange(4):
        stored |= {"checkpoints": "snapshot"}
    is_edited = chance.randrange(5)
    content = edited(chance, stored, _MOVES) if is_edited else damaged(chance, sample.read_bytes())
    path.write_bytes(content.replace(b'"processes": true', b'"processes": false'))
    return path


def schedule_reading(chance, folder):
    """Every key that is not refused has been read."""
    path = _file(chance, folder)
    try:
        saved = schedule_file.load(path)
    except ps.InputError as error:
        return refused(error, str(path))
    written, read = json.loads(path.read_bytes()), schedule_file.encode(saved)
    assert written.keys() <= read.keys() | _OF_THE_MODEL.keys() | {"probe"}
    for key in written.keys() & {"version", "workers", "actions", "budget", "batch_size", "cycle"}:
        assert json.dumps(written[key], sort_keys=True) == json.dumps(read[key], sort_keys=True)
    return "read"


def schedule_replay(chance, folder):
    path = _file(chance, folder)
    try:
        replay(path)
    except ps.InputError as error:
        return refused(error, str(path), "input")
    return "read"


def schedule_values(chance, folder):
    """The records in a file."""
    path = folder / "schedule.json"
    path.write_bytes(edited(chance, chance.choice(_VALUES), [*_VALUES, *_COSTLY * 3]))
    try:
        with schedule_file.blaming(path):
            value = values.decode(json.loads(path.read_bytes()))
    except ps.InputError as error:
        return refused(error, str(path))
    assert getattr(value, "nbytes", 0) < 10**7
    return "read"
