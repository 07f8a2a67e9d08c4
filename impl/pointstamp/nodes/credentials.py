"""What makes a process one of a job's."""

import secrets
from dataclasses import dataclass, field

from pointstamp.nodes.tls import new_identity


@dataclass(frozen=True)
class Credentials:
    """They are made when the job starts, reach each node through Ray, and are not stored."""

    secret: bytes = field(repr=False)
    identity: bytes | None = field(repr=False)
    """The key and the certificate, if the job uses TLS."""

    @classmethod
    def new(cls, tls: bool) -> "Credentials":
        return cls(secrets.token_bytes(32), new_identity() if tls else None)
