import pointstamp as ps

ATTACK = "</script><img src=x onerror=document.title='owned'>"
NAME = "</title></svg><img src=x onerror=document.title='owned'>\"'&amp;"


class Least(ps.Vertex):
    def __init__(self):
        self.least = {}

    def on_recv(self, port, record, time):
        print(record)
        self.least[time] = min(record, self.least.get(time, record))
        self.notify_at(time)

    def on_notify(self, time):
        self.send_by(0, self.least.pop(time), time)


def least(sample=((5, 3),), name="least"):
    """Worker 0 is fed the 5 and worker 1 the 3. Both go to worker 0."""
    flow = ps.Dataflow()
    records = flow.input("in", sample=sample)
    records.exchange(lambda record: 0).apply(Least, name=name).output("out")
    return flow


def hostile():
    return least([[ATTACK, "<!--<script>", "\ud800\u2028"]], NAME)


def ladder(rungs):
    """A loop with two ways through each of its rungs."""

    def body(numbers):
        for rung in range(rungs):
            left = numbers.exchange(lambda n: n).apply(Least, name=f"a long left name {rung}")
            right = numbers.exchange(lambda n: n + 1).apply(Least, name=f"right {rung}")
            numbers = left.concat(right).distinct(name=f"both {rung}")
        return numbers.filter(lambda n: False), numbers

    flow = ps.Dataflow()
    flow.input("in", sample=[range(8)] * 2).iterate(body).output("out")
    return flow
