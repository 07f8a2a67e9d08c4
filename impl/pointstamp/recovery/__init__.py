"""Checkpoints and recovery. Nothing here has a socket, thread or clock: the checker runs it all.

On a worker, `core` pauses and `capture` saves the image, with `keyed_chain` and `journal`.
`restoring` brings it back, and `rescaling` does so under another key map, which `balancing` may
have chosen. In the supervisor, `coordinator` commits the images through the `ledger`, and each
`outbox` then publishes. The bytes are a `manifest` and objects of `frames`, which a `vault`
checksums and a `store` keeps.
"""
