"""TLS between the processes of one job, under a certificate that is made for that job alone.

Each end presents it and trusts no other, so there is no authority to set up and no name to check.
"""

import ssl
import tempfile
from datetime import UTC, datetime
from functools import lru_cache
from socket import socket

from pointstamp.errors import InputError

# The nodes' clocks may be wrong, and the key is forgotten when the job ends.
_VALID_FROM = datetime(2000, 1, 1, tzinfo=UTC)
_VALID_UNTIL = datetime(9999, 12, 31, tzinfo=UTC)

_RECORD_BYTES = 16 << 10


def new_identity() -> bytes:
    """A private key and its certificate, in PEM."""
    try:
        from cryptography import x509
        from cryptography.hazmat.primitives import hashes, serialization
        from cryptography.hazmat.primitives.asymmetric import ec
    except ImportError:
        raise InputError("TLS needs cryptography: pip install 'pointstamp[ray]'") from None
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "pointstamp job")])
    certificate = x509.CertificateBuilder(
        issuer_name=name,
        subject_name=name,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=_VALID_FROM,
        not_valid_after=_VALID_UNTIL,
    ).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return private + certificate.public_bytes(pem)


class TlsConnection:
    """A socket under TLS, which says that it would block as a plain one does."""

    def __init__(self, plain: socket, identity: bytes, is_caller: bool) -> None:
        """Shakes hands on a copy of `plain`, which can still be shut down to end any wait."""
        context = _context(identity, is_caller)
        self._socket = context.wrap_socket(plain.dup(), server_side=not is_caller)

    def fileno(self) -> int:
        return self._socket.fileno()

    def setblocking(self, flag: bool, /) -> None:
        self._socket.setblocking(flag)

    def send(self, data: bytearray, /) -> int:
        sent = 0
        while sent < len(data):
            # A view that an error's traceback kept alive would forbid resizing the data.
            with memoryview(data) as whole, whole[sent:] as rest:
                try:
                    sent += self._socket.send(rest)
                except (ssl.SSLWantReadError, ssl.SSLWantWriteError):
                    break
        return sent

    def recv_into(self, buffer: memoryview, /) -> int:
        # Only whole records are taken: `poll` would not see the rest of one that is decrypted.
        received = 0
        while len(buffer) - received >= _RECORD_BYTES:
            try:
                more = self._socket.recv_into(buffer[received:])
            except (ssl.SSLWantReadError, ssl.SSLWantWriteError):
                if not received:
                    raise BlockingIOError from None
                break
            if not more:
                break
            received += more
        return received

    def close(self) -> None:
        self._socket.close()


@lru_cache(maxsize=8)
def _context(identity: bytes, is_caller: bool) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT if is_caller else ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.check_hostname = False
    context.verify_mode = ssl.CERT_REQUIRED
    # `ssl` reads a key only from a file. This one is private to its user, and goes at once.
    with tempfile.NamedTemporaryFile() as file:
        file.write(identity)
        file.flush()
        context.load_cert_chain(file.name)
        context.load_verify_locations(file.name)
    return context
