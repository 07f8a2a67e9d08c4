"""Files without a name. A job needs one before it has imported Arrow."""

import os
import tempfile


def anonymous_file(size: int = 0) -> int:
    """A descriptor for memory that has no name, and so cannot outlive the processes that map it."""
    if hasattr(os, "memfd_create"):  # macOS lacks it, and so do conda's Pythons on Linux.
        descriptor: int = os.memfd_create("pointstamp")
    else:
        with tempfile.TemporaryFile() as file:
            descriptor = os.dup(file.fileno())
    os.ftruncate(descriptor, size)
    return descriptor
