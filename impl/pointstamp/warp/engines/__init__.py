"""The ways to run the phases of a query."""
