"""A job on several machines: agents that Ray places, TCP between them, and our own heartbeats.

The supervisor's `fleet` has an `agent` on each node. For each run, an agent works a `shift`: it
spawns that node's workers and gives them their connections. Only `on_ray` knows of Ray.
"""
