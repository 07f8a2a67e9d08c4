"""Exploring a flow's schedules one step at a time.

An `Explorer` keeps a `tree` of runs. An engine (`lock_step`, or `model_alone` under changed rules)
turns each step into an immutable `Frame`, and the `views` are read from frames alone, so going
back costs nothing. The `terminal` and the `page` only show views and call the explorer.
"""
