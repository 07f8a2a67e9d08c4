"""Event time, as in MillWheel: low watermarks, timers, windows and joins, all made of vertices."""
