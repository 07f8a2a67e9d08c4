"""The protocol of streams: the real sender, receiver and spool, in step with the rules."""
