"""A worker as a state machine. Nothing here has a socket, clock, file, thread or random source."""
