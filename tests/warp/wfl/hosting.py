"""A host without workers. Plans still travel by cloudpickle."""

import pickle

import cloudpickle
import pyarrow as pa

from pointstamp import InputError
from pointstamp.warp.engines import in_process
from pointstamp.warp.wfl.interpreter import Interpreter


class Host:
    def __init__(self, databases):
        self.databases = databases
        self.plans = []
        self.written = []

    def names(self):
        return list(self.databases)

    def open(self, name):
        if name not in self.databases:
            raise InputError(f"there is no data set {name!r}")
        return self.databases[name]

    def run(self, plan):
        self.plans.append(plan)
        return in_process.run(pickle.loads(cloudpickle.dumps(plan)))

    def save(self, plan, name, indices):
        self.written.append((name, list(indices)))
        return self.run(plan).num_rows

    def export(self, plan, path, format, makes_folder=False):
        self.written.append((str(path), format))
        return self.run(plan).num_rows


class Wfl(Interpreter):
    def __init__(self, **databases):
        super().__init__(Host(databases))

    def rows(self, text):
        flow = self.evaluate(text)
        table = self.host.run(flow.plan())
        table.validate(full=True)
        assert table.schema == flow.schema
        return table.to_pylist()

    def value(self, text):
        return self.rows(f"{{v: {text}}}")[0]["v"]

    def column(self, expression, **columns):
        """The expression's value for each row of a table, which starts inside its buffers."""
        table = pa.table(columns)
        self.define("rows", pa.concat_tables([table, table]).combine_chunks().slice(len(table)))
        return [row["v"] for row in self.rows(f"rows.map({{v: {expression}}})")]

    def scan(self, text):
        stage = self.evaluate(text).plan()
        while hasattr(stage, "source"):
            stage = stage.source
        return stage


def bag(rows):
    return sorted(rows, key=repr)
