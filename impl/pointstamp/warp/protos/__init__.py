"""Protocol Buffers whose types are made at run time."""
