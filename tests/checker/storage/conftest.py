# The plugin would replay these, whose violations are meant to recur.
collect_ignore = ["version_1"]
