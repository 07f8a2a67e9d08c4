"""Count the words of each epoch, with plain functions."""

import pointstamp as ps

flow = ps.Dataflow()
lines = flow.input("lines", sample=[["to be or", "not to be", "be quick"], ["that is it"]])
lines.flat_map(str.split).count().output("counts", columns=["word", "count"])
