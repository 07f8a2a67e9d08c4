"""One monitor for each property. All but conformance judge the runtime's history alone."""
