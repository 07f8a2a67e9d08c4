"""The `pointstamp` command."""
