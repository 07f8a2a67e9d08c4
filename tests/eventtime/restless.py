"""A computation that acts at random, and the steps of the rules that its keys thereby take."""

from collections import Counter
from random import Random

from pointstamp.eventtime.computation import Computation
from pointstamp.eventtime.forms import position_of


class Restless(Computation):
    """Does what its dice say, and keeps a log of it."""

    def __init__(self, seed, in_order):
        self.random, self.in_order, self.log = Random(seed), in_order, []

    def on_record(self, record):
        self._act(record.key, "record", record.value["id"], record.timestamp)
        if self.random.random() < 0.15:
            self.set_alarm(record.value["id"], self.now + self.random.randrange(1, 3))
            self.log.append((record.key, "set alarm", record.value["id"]))

    def on_timer(self, timer):
        self._act(timer.key, "timer", timer.tag, timer.timestamp)

    def on_alarm(self, alarm):
        self.log += [(alarm.key, "alarm", alarm.tag), (alarm.key, "produce", None)]
        self.produce(None)

    def _act(self, key, kind, name, timestamp):
        self.log += [(key, kind, name), (key, "produce", None)]
        self.produce(None, timestamp=timestamp + self.random.randrange(2))
        tag, due = self.random.choice("ab"), timestamp + self.random.randrange(-2, 6)
        if (dice := self.random.random()) < 0.5:
            self.set_timer(tag, due)
            self.log.append((key, "set timer", (tag, due)))
        elif dice < 0.6:
            self.cancel_timer(tag)
            self.log.append((key, "cancel timer", tag))


class Key:
    """A set of times stands for many timers or holds, so this counts how many bear each."""

    def __init__(self, name, rules):
        self.name, self.rules = name, rules
        self.records, self.timers, self.alarms = {}, {}, {}
        self.parked = Counter()

    def follow(self, kind, what, productions, in_order):
        take, name = self.rules.take, self.name
        match kind:
            case "record":
                self._take_record(self.records.pop(what), in_order)
            case "timer":
                take("fire", name, time := self.timers.pop(what))
                if time in self.timers.values():
                    take("schedule", name, time)
            case "alarm":
                self._resume(self.alarms.pop(what))
            case "produce":
                take("emit", name, "sink", position_of(productions.pop(0)))
            case "set timer":
                tag, due = what
                self._cancel(tag)
                self.timers[tag] = max(due, self.rules[name].cause)
                take("schedule", name, self.timers[tag])
            case "cancel timer":
                self._cancel(what)
            case "set alarm":
                self.alarms[what] = self.rules[name].cause
                take("hold", name, self.alarms[what])

    def _take_record(self, position, in_order):
        if position not in self.rules[self.name].waiting:
            self.parked[position] -= 1
            self._resume(position)
            return
        self.rules.take("process" if in_order else "absorb", self.name, position)
        self.parked[position] = list(self.records.values()).count(position)
        if self.parked[position]:
            self.rules.take("hold", self.name, position)

    def _resume(self, time):
        self.rules.take("resume", self.name, time)
        if self.parked[time] or time in self.alarms.values():
            self.rules.take("hold", self.name, time)

    def _cancel(self, tag):
        time = self.timers.pop(tag, None)
        if time is not None and time not in self.timers.values():
            self.rules.take("cancel", self.name, time)
