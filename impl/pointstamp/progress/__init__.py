"""Incremental progress tracking. It shares no logic with the specification that it must match."""
