"""Pictures of dataflows, schedules and dependencies, as SVG that needs no script and no network.

`layout` places a graph with nested loops, and `dataflow` draws a plan with it. `spacetime` draws a
schedule, and `rails` a long list of things that rest on each other. Each takes its ink from the
text around it, so one picture serves a light page and a dark one.
"""
