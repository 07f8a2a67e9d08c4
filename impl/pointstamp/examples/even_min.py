"""Pass on the even numbers as they come, and the least of each epoch when it is complete."""

import pointstamp as ps

REALTIME, BATCHED = 0, 1


class PassAndMin(ps.Vertex):
    def on_recv(self, port: int, record: int, time: ps.Time) -> None:
        self.send_by(REALTIME, record, time)
        least = self.context.keyed_state("least", time)
        least[0] = min(record, least.get(0, record))
        self.notify_at(time)

    def on_notify(self, time: ps.Time) -> None:
        self.send_by(BATCHED, self.context.keyed_state("least", time)[0], time)
        self.context.discard_state(time)


flow = ps.Dataflow()
rows = flow.input("numbers", columns={"number": int}, sample=[[9, 4, 2, 5], [3, 8, 7, 12]])
evens = rows.map(lambda row: row[0]).filter(lambda number: number % 2 == 0)
realtime, batched = evens.exchange(lambda number: 0).apply(PassAndMin, outputs=2)
realtime.output("realtime", columns=["number"])
batched.output("batched", columns=["least"])
