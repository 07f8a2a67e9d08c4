"""Real injectors, merges and computations on several workers, followed by the rules of watermarks.

Two inputs meet in a merge, which feeds a computation. Each of its keys is a node of the rules.
"""

import math
from collections import Counter, defaultdict
from random import Random

from pointstamp.eventtime.forms import key_of, position_of, timestamp_of, value_of
from pointstamp.eventtime.injector import EVENTS, LATE, REPORTS, Injector, Survey, Timing
from pointstamp.eventtime.merging import Merge
from pointstamp.eventtime.reports import Report, combined
from pointstamp.eventtime.timeline import BEGINNING, END, Timeline
from pointstamp.eventtime.turns import Compute
from pointstamp.io import marks
from pointstamp.io.intake.declaration import Intake
from pointstamp.io.intake.numbering import Numberer
from pointstamp.worker.state import StateStore
from pointstamp_checker.protocols.watermarks import Network
from pointstamp_checker.protocols.watermarks_breaches import Node, breach
from pointstamp_model.machine import Firing
from pointstamp_spec import watermarks
from pointstamp_spec.rulebook import RULEBOOK
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import attach
from tests.eventtime.restless import Key, Restless

INPUTS, KEYS = ("left", "right"), ("x", "y", "z")
GRAPH = {"left": [], "right": [], "merge": INPUTS, **dict.fromkeys(KEYS, ("merge",)), "sink": KEYS}
TIMELINE = Timeline(has_dates=False)


def as_number(instant):
    return {BEGINNING: 0, END: math.inf}.get(instant, instant)


class Copy:
    """One worker's copy of a vertex, and its context."""

    def __init__(self, vertex):
        self.vertex, self.sent, store = vertex, defaultdict(list), StateStore()
        self.keyed_state = lambda name, time=None: store.keyed(name, time)
        self.discard_state = store.discard
        attach(vertex, self)

    def send(self, port, record, time):
        self.sent[port].append([record])

    def send_batch(self, port, batch, time):
        self.sent[port].append(batch)

    def request(self, guarantee, capability):
        pass

    def handle(self, time, batches, *broadcasts):
        """A whole epoch. Returns the items that it has sent, by port."""
        for batch in filter(None, batches):
            self.vertex.on_batch(0, batch, time)
        for port, batch in enumerate(broadcasts, 1):
            self.vertex.on_batch(port, batch, time)
        self.vertex.on_notify(time)
        return [self.take(port) for port in range(3)]

    def take(self, port):
        return [item for batch in self.sent.pop(port, []) for item in batch]


class Rules:
    """A run of the rules. A step that they do not allow raises."""

    def __init__(self, delay, allowance):
        self.machine = Network(RULEBOOK, GRAPH, merges=["merge"], delay=delay, allowance=allowance)
        self.state, self.taken = self.machine.initial(), Counter()

    def __getitem__(self, name):
        return Node(self.state, name)

    def take(self, rule, *arguments):
        before, firing = self.state, Firing(rule, arguments)
        self.state = self.machine.step(before, firing)
        assert breach(self.machine, before, firing, self.state) is None
        self.taken[rule] += 1

    def report(self, name, report):
        """To the rules, a stream that has ended is idle."""
        self.take("report", name, report.is_idle or report.has_ended)
        assert self[name].reported == as_number(report.low), name


class Input:
    def __init__(self, name, rules, workers, random, delay, allowance):
        self.name, self.rules, self.random = name, rules, random
        timing = Timing(name, "time", TIMELINE, delay, allowance)
        self.numberer = Numberer(name, Intake(partition="partition"))
        self.surveys = [Copy(Survey(timing)) for _ in range(workers)]
        self.injectors = [Copy(Injector(timing)) for _ in range(workers)]

    def close_epoch(self, items, time):
        """Returns each worker's events, and all their reports."""
        for batch in self.numberer.number(items):
            hands = [[] for _ in self.surveys]
            for item in batch:
                self.random.choice(hands).append(item)
            for survey, hand in zip(self.surveys, hands, strict=True):
                if hand:
                    survey.vertex.on_batch(0, hand, time)
        news = [item for survey in self.surveys for item in survey.take(1)]
        sent = [
            injector.handle(time, survey.sent.pop(0, []), self.random.sample(news, len(news)))
            for survey, injector in zip(self.surveys, self.injectors, strict=True)
        ]
        events = {value_of(event)["id"]: event for each in sent for event in each[EVENTS]}
        late = {record["id"] for each in sent for record in each[LATE]}
        for item in items:
            self._follow(item, events, late)
        self.rules.take("release", self.name)
        reports = [report for each in sent for report in each[REPORTS]]
        (report,) = set(reports)
        self.rules.report(self.name, report)
        self._compare_partitions(report)
        return [each[EVENTS] for each in sent], reports

    def _follow(self, item, events, late):
        take, name = self.rules.take, self.name
        match item:
            case marks.Partitions(names):
                for partition in names:
                    self._meet(partition)
            case marks.Watermark(timestamp, partition):
                take("declare", name, self._rouse(partition), timestamp)
            case marks.Idle(partition):
                take("rest", name, self._meet(partition))
            case marks.Ended(partition):
                take("end", name, self._meet(partition))
            case marks.ReaderEnded():
                for partition in self.rules[name].own:
                    take("end", name, partition)
                take("finish", name)
            case {"id": number, "partition": partition, "time": time} if number in late:
                take("divert", name, self._rouse(partition), time)
            case {"id": number, "partition": partition, "time": time}:
                position = position_of(events[number])
                rule = "read" if position == timestamp_of(events[number]) else "excuse"
                take(rule, name, self._rouse(partition), time)
                assert self.rules[name].cause == position
                take("emit", name, "merge", position)

    def _meet(self, partition):
        if partition not in self.rules[self.name].own:
            self.rules.take("join", self.name, partition)
        return partition

    def _rouse(self, partition):
        if self._meet(partition) in self.rules[self.name].resting:
            self.rules.take("wake", self.name, partition)
        return partition

    def _compare_partitions(self, report):
        node = self.rules[self.name]
        for injector in [] if report.has_ended else self.injectors:
            partitions = injector.vertex.memory.known.partitions
            assert partitions.keys() == node.own.keys()
            assert {
                name: as_number(each.watermark)
                for name, each in partitions.items()
                if each.status == "active"
            } == {name: node.own[name] for name in node.active}


class Job:
    def __init__(self, seed):
        self.random = random = Random(seed)
        self.workers, self.in_order = random.randint(1, 3), random.random() < 0.7
        delay, allowance = random.randrange(4), random.randrange(4)
        self.rules = Rules(delay, allowance)
        self.inputs = [
            Input(name, self.rules, self.workers, random, delay, allowance) for name in INPUTS
        ]
        self.merges = [Copy(Merge(len(INPUTS), passes_idle=True)) for _ in range(self.workers)]
        self.computes = [
            Copy(Compute(Restless(seed + worker, self.in_order), TIMELINE, inputs=1, outputs=1))
            for worker in range(self.workers)
        ]
        self.keys = {name: Key(name, self.rules) for name in KEYS}
        self.known_at_sink = Report()

    def close_epoch(self, epoch, scripts):
        time = Time(epoch)
        pairs = zip(self.inputs, scripts, strict=True)
        events, reports = self._merge(
            [each.close_epoch(items, time) for each, items in pairs], time
        )
        self.known_at_sink = combined(self.known_at_sink, self._compute(events, reports, time))
        for key in KEYS:
            self.rules.take("gather", key, "sink")
        self.rules.take("advance", "sink")
        self.rules.take("report", "sink", False)
        assert self.rules["sink"].low == as_number(self.known_at_sink.low)

    def _merge(self, branches, time):
        rules, heard = self.rules, [reports for _, reports in branches]
        sent = [
            merge.handle(time, [events[worker] for events, _ in branches], *heard)
            for worker, merge in enumerate(self.merges)
        ]
        came = [event for events, _ in branches for each in events for event in each]
        events = [event for each in sent for event in each[EVENTS]]
        late = {record["id"] for each in sent for record in each[LATE]}
        assert len(came) == len(events) + len(late)

        for name in INPUTS:
            rules.take("gather", name, "merge")
        assert rules["merge"].waiting == set(map(position_of, events))
        set_aside = {position_of(each) for each in came if value_of(each)["id"] in late}
        assert set_aside <= rules.state.read(watermarks.late, "merge")
        rules.taken["set aside by the merge"] += len(late)
        for position in sorted(rules["merge"].waiting):
            rules.take("absorb", "merge", position)
            for event in (each for each in events if position_of(each) == position):
                rules.take("emit", "merge", value_of(event)["key"], position)

        reports = [report for each in sent for report in each[REPORTS]]
        (report,) = set(reports)
        if report.is_idle and not report.has_ended and math.inf in rules["merge"].heard.values():
            rules.take("linger", "merge", as_number(report.low))
        else:
            rules.take("merge", "merge")
        rules.report("merge", report)
        return [(*event[:4], value_of(event)["key"]) for event in events], reports

    def _compute(self, events, reports, time):
        for key in KEYS:
            self.rules.take("gather", "merge", key)
            self.rules.take("advance", key)
        for event in events:
            self.keys[key_of(event)].records[value_of(event)["id"]] = position_of(event)
        own_reports = []
        for worker, compute in enumerate(self.computes):
            keys = KEYS[worker :: self.workers]
            batch = [event for event in events if key_of(event) in keys]
            (report,), productions, _ = compute.handle(time, [batch], reports)
            log = compute.vertex.computation.log
            for key, kind, what in log:
                self.keys[key].follow(kind, what, productions, self.in_order)
            log.clear()
            assert not productions
            for key in keys:
                self._end_epoch(key, report.is_idle)
            assert min(self.rules[key].reported for key in keys) == as_number(report.low)
            own_reports.append(report)
        return own_reports

    def _end_epoch(self, key, is_idle):
        """All that was due has been done. Records at the watermark itself may still wait."""
        node = self.rules[key]
        assert all(time > node.low for time in self.keys[key].timers.values())
        assert all(time >= node.low for time in node.waiting)
        self.rules.take("report", key, is_idle)
