"""The shell around the worker core: processes, sockets, shared memory, threads and clocks."""
