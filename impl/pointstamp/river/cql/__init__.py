"""CQL: SQL on relations that change with time, with windows from streams and operators back."""
