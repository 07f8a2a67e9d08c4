"""The life of a job: it is restarted, rescaled, taken over and edited, with every kind of sink."""
