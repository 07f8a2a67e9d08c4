"""What the explorer's page and the monitor's have in common.

A page is one HTML `document`, with its styles and scripts inside it. The assets here draw the
board: the dataflow once for each worker, as cards joined by wires.
"""
