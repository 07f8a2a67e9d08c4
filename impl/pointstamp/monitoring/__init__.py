"""Looking at a job while it runs.

A thread in each worker answers questions with its `reports`. In the calling process, the `monitor`
asks them, and the `sampler` puts the answers together as a `sample`. That says which `holders`
keep each frontier back and what the job `waits` for, and a wait that lasts is one of the `stalls`.
"""
