"""The life of a job: it is restarted, rescaled, taken over and edited, and its key ranges move."""
