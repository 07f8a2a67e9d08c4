"""What `pointstamp run --monitor` serves. A run imports this, so it must not import Z3."""
