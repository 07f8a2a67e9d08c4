import operator

import pointstamp as ps

flow = ps.Dataflow()
payments = flow.input("payments", sample=[[("ada", 5), ("bo", 2), ("ada", 1)], [("bo", 4)]])
payments.reduce_by_key(operator.add).output("takings")

if __name__ == "__main__":
    for day, takings in ps.run(flow, flow.samples, workers=2)["takings"].items():
        print(day, sorted(takings))
