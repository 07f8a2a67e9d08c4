"""The formats that can be ingested."""
