"""A certificate for the servers, from an authority whose key is thrown away once it has signed."""

import ipaddress
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from biostation.core.clock import wall_time
from biostation.core.storage import write_atomically

LIFETIME = timedelta(days=3650)
SIGNS_CERTIFICATES = x509.KeyUsage(False, False, False, False, False, True, True, False, False)


def write_certificates(authority_file: Path, server_file: Path, hosts: Iterable[str]) -> None:
    """`server_file` gets the servers' key and certificate."""
    authority_key, server_key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    authority = (
        _draft("biostation centre authority", authority_key)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(SIGNS_CERTIFICATES, critical=True)
        .sign(authority_key, SHA256())
    )
    server = (
        _draft("biostation centre", server_key, authority.subject)
        .add_extension(x509.SubjectAlternativeName(map(_general_name, hosts)), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(authority_key.public_key()), critical=False)
        .sign(authority_key, SHA256())
    )
    secret = server_key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    write_atomically(authority_file, authority.public_bytes(Encoding.PEM))
    write_atomically(server_file, secret + server.public_bytes(Encoding.PEM))


def _draft(name: str, key: ec.EllipticCurvePrivateKey, issuer: x509.Name | None = None) -> x509.CertificateBuilder:
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    start = wall_time() - timedelta(days=1)
    draft = x509.CertificateBuilder(
        issuer or subject, subject, key.public_key(), x509.random_serial_number(), start, start + LIFETIME
    )
    return draft.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)


def _general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)
