"""The way into a dataflow for an input with event time: records get a partition and an offset."""
