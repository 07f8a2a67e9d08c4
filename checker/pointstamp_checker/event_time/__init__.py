"""What the checker knows of event time: a flow's streams, and its own reading of their inputs."""
