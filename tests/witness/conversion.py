"""Turns timely's logs into a trace. It works out no count and no frontier."""

import json

from pointstamp.tracing.lines import FORMAT, VERSION

SCOPE = [0, 1]
"""The address of the one scope that has operators."""


def trace_of(lines):
    """The trace's lines, as dictionaries: all the steps of one worker, then those of the next."""
    logs = {}
    for entry in sorted(map(json.loads, lines), key=lambda e: (e["worker"], e["nanoseconds"])):
        logs.setdefault(entry["worker"], []).extend(entry["event"].items())
    graph, times = Graph(logs[0]), {}
    converted = {worker: Log(worker, graph, times, log).steps for worker, log in logs.items()}
    steps = [
        {"worker": worker, "seq": seq, **step}
        for worker, log in converted.items()
        for seq, step in enumerate(with_times(log, times))
    ]
    return [graph.header(len(logs)), *steps, {"end": "finished", "steps": len(steps)}]


def with_times(steps, times):
    """Only the sender's log has the time of a message."""
    for step in steps:
        if message := step.pop("message", None):
            step["time"] = times[message]
        yield step


class Graph:
    def __init__(self, log):
        operators = [e for kind, e in log if kind == "Operates" and e["addr"][:-1] == SCOPE]
        self.by_id = {operator["id"]: operator["name"] for operator in operators}
        self.by_node = {operator["addr"][-1]: operator["name"] for operator in operators}
        channels = [e for kind, e in log if kind == "Channels" and e["scope_addr"] == SCOPE]
        self.edges = {channel["id"]: self._edge(channel) for channel in channels}
        self.stages = {name: self._stage(name) for name in self.by_node.values()}

    def header(self, workers):
        return {
            "format": FORMAT,
            "version": VERSION,
            "note": "converted from the logs of timely",
            "workers": workers,
            "stages": list(self.stages.values()),
            "edges": list(self.edges.values()),
        }

    def _edge(self, channel):
        source, target = (
            [self.by_node[node], port] for node, port in (channel["source"], channel["target"])
        )
        return {
            "name": f"{source[0]} -> {target[0]}",
            "source": source,
            "target": target,
            "crossings": ["feedback"] if source[0] == "Feedback" else [],
        }

    def _stage(self, name):
        inputs, outputs = (
            len({edge[end][1] for edge in self.edges.values() if edge[end][0] == name})
            for end in ("target", "source")
        )
        role = "input" if not inputs else "vertex" if outputs else "output"
        ports = {"inputs": inputs, "outputs": outputs}
        # Every operator is built with a capability for the earliest time.
        return {"name": name, "role": role, "depth": 1, **ports, "starts": role == "vertex"}


class Log:
    """One worker's. Timely counts records, so each record is a message here."""

    def __init__(self, worker, graph, times, events):
        self.steps = []
        self._worker, self._graph, self._times = worker, graph, times
        self._unstarted = {name for name, stage in graph.stages.items() if stage["starts"]}
        self._stage = self._sending_at = None
        handlers = {
            "Schedule": self._schedule,
            "Messages": self._message,
            "Text": self._note,
            "Progress": self._progress,
        }
        for kind, event in events:
            if kind in handlers:
                handlers[kind](event)

    def _schedule(self, event):
        self._stage = self._graph.by_id.get(event["id"])
        if self._stage in self._unstarted:
            self._unstarted.remove(self._stage)
            self.steps.append({"action": "start", "stage": self._stage})

    def _message(self, event):
        message = event["channel"], event["source"], event["target"], event["seq_no"]
        edge, records = self._graph.edges[event["channel"]]["name"], range(event["record_count"])
        if event["is_send"]:
            self._times[message] = self._sending_at
            sent = {"edge": edge, "receiver": event["target"], "time": self._sending_at}
            self.steps[-1].setdefault("sent", []).extend(dict(sent) for _ in records)
            return
        receive = {"action": "receive", "edge": edge, "sender": event["source"], "message": message}
        self.steps += [dict(receive) for _ in records]
        if self._stage == "Feedback":  # It is timely's own, and leaves no notes.
            epoch, round_ = self._times[message]
            self._sending_at = [epoch, round_ + 1]

    def _note(self, text):
        what, product = json.loads(text)
        time = time_of(product)
        if what == "sends":
            self._sending_at = time
        elif what == "feeds":
            self.steps.append({"action": "feed", "stage": self._stage})
        elif what == "is notified":
            self.steps.append({"action": "notify", "stage": self._stage, "time": time})
        else:
            claim = {"guarantee": {"requests": time, "holds": None}[what], "capability": time}
            self.steps[-1].setdefault("requested", []).append(claim)

    def _progress(self, event):
        changes = [
            [self._graph.by_node[node], side, port, time_of(product), change]
            for side, updates in [("in", event["messages"]), ("out", event["internal"])]
            for node, port, product, change in updates
        ]
        if event["is_send"]:
            self.steps.append({"action": "flush", "changes": changes})
        elif event["source"] != self._worker:  # A flush has applied the worker's own.
            self.steps.append({"action": "learn", "sender": event["source"], "changes": changes})


def time_of(product):
    return [product["outer"], product["inner"]]
