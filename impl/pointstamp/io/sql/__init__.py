"""Writing an output to a table in SQLite or PostgreSQL."""
