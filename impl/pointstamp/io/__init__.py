"""Sources and sinks: the interfaces that users implement, and the file formats."""
