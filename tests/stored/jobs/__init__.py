"""The jobs whose checkpoints are kept. They use only the public API.

A released job is never edited, since it stands for a user's program. Add another.
"""

from tests.stored.jobs import countdown, event_time, files, languages, loops, operators, relay

JOBS = {
    "operators": operators.SNAPSHOT,
    "operators-log": operators.LOG,
    "event-time": event_time.SNAPSHOT,
    "event-time-log": event_time.LOG,
    "alarms": event_time.ALARMS,
    "timers": event_time.TIMERS,
    "loops": loops.SNAPSHOT,
    "brooklet": languages.BROOKLET,
    "cql": languages.CQL,
    "cql-text": languages.CQL_TEXT,
    "streamit": languages.STREAMIT,
    "sawzall": languages.SAWZALL,
    "files": files,
    "countdown": countdown.Countdown("snapshot"),
    "countdown-log": countdown.Countdown("log"),
    "relay": relay,
}
"""Each can `interrupt` itself, and `resume`, which returns what it found and what it expected."""
