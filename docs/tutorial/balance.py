import pointstamp as ps


class Balance(ps.Vertex):
    def __init__(self):
        self.balance = 0

    def on_recv(self, port, amount, time):
        self.balance += amount
        self.notify_at(time)

    def on_notify(self, time):
        self.send_by(0, self.balance, time)


flow = ps.Dataflow()
amounts = flow.input("amounts", sample=[[5, 3], [4]])
amounts.exchange(lambda amount: 0).apply(Balance).output("balances")
