"""Named durable streams between separately running dataflows, by MillWheel's protocol.

`sender` and `receiver` are the protocol, without I/O. `publisher` and `subscription` give them
sockets, a folder and a clock. `sink`, `source` and `injector` join those to jobs and programs.
"""
