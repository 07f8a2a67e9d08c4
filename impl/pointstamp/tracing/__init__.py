"""Records the steps of a free-running job, in the format that `pointstamp validate` reads.

Each worker's `core` describes its own steps and writes them to a pipe. In the supervisor, a
`recorder` copies whole `lines` from the pipes into the file, in whatever order they turn up.
"""
