"""One vertex in two styles, after the Naiad paper: new words at once, and counts when complete."""

import pointstamp as ps

DISTINCT, COUNTS = 0, 1


class DistinctCount(ps.Vertex):
    def on_recv(self, port: int, record: str, time: ps.Time) -> None:
        counts = self.context.keyed_state("counts", time)
        if record not in counts:
            self.send_by(DISTINCT, record, time)
            self.notify_at(time)
        counts[record] = counts.get(record, 0) + 1

    def on_notify(self, time: ps.Time) -> None:
        for word, count in self.context.keyed_state("counts", time).items():
            self.send_by(COUNTS, (word, count), time)
        self.context.discard_state(time)


flow = ps.Dataflow()
words = flow.input("words", sample=[["sea", "sky", "sea"], ["sky", "ship"]])
distinct, counts = words.exchange(lambda word: word).apply(DistinctCount, outputs=2)
distinct.output("distinct", columns=["word"])
counts.output("counts", columns=["word", "count"])
