"""Count the words of each epoch, on Arrow columns."""

import pointstamp as ps

flow = ps.Dataflow()
lines = flow.input("lines", sample=[["to be or", "not to be", "be quick"], ["that is it"]])
words = lines.to_columns({"line": str}).split_words("line", into="word")
words.group_by("word").aggregate(count="count").output("counts", columns=["word", "count"])
