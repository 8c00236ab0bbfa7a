"""The station's certificate for its MQTT broker: a request for the bank's authority, and the import of its answer."""

from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from biostation.core.errors import InputError
from biostation.core.files.content import read_bytes
from biostation.drivers.discovery.asking import host_and_port
from biostation.workflows.setup.changes import RESTART, Changes
from biostation.workflows.setup.station_file import StationFile

REQUEST, REQUEST_KEY = "tls/request.csr", "tls/request.key"
CA, CERTIFICATE, KEY = "tls/ca.crt", "tls/station.crt", "tls/station.key"
TLS_PORT = 8883
PEM = serialization.Encoding.PEM


def request_certificate(file: StationFile, changes: Changes) -> None:
    """The key in use stays until the answer is imported. An open request keeps its key, as it may have been sent."""
    home, name = file.path.parent, file.config.name
    if not ((home / REQUEST).exists() and _common_name(_open_request(home).subject) == name):
        key = (
            _read_key(home / REQUEST_KEY) if (home / REQUEST_KEY).exists() else ec.generate_private_key(ec.SECP256R1())
        )
        assert isinstance(key, ec.EllipticCurvePrivateKey)
        request = (
            x509.CertificateSigningRequestBuilder()
            .subject_name(x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)]))
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.CLIENT_AUTH]), critical=False)
            .sign(key, hashes.SHA256())
        )
        changes.write(home / REQUEST_KEY, _key_bytes(key))
        changes.write(home / REQUEST, request.public_bytes(PEM))
    changes.left_to_do.append(f"Have {home / REQUEST} signed, then run `biostation setup import-certificate`.")


class CertificateImport:
    """Checks everything, and notes the broker in `file`, before any file is written."""

    def __init__(
        self, file: StationFile, certificate: Path, *, ca: Path | None, key: Path | None, broker: str | None
    ) -> None:
        self._file, self._home, mqtt = file, file.path.parent, file.config.mqtt
        if not ((ca or mqtt.ca_file) and (broker or mqtt.host)):
            raise InputError("The broker or its authority is not known yet", "Give --broker HOST and --ca FILE.")
        chain = _read_certificates(certificate)
        own_keys = [self._home / each for each in (REQUEST_KEY, mqtt.key_file) if each and (self._home / each).exists()]
        self._leaf, self._key = _pair(certificate, chain, [key] if key else own_keys)
        if self._leaf.not_valid_after_utc < datetime.now(UTC):
            cause = f"{certificate} expired on {self._leaf.not_valid_after_utc:%Y-%m-%d}"
            raise InputError(cause, "Ask for a new one, or correct this computer's clock.")
        self._contents = {KEY: _key_bytes(self._key), CERTIFICATE: _pem(sorted(chain, key=self._leaf.__ne__))}
        table: dict[str, object] = {"port": TLS_PORT, **host_and_port(broker)} if broker else {}
        if ca:
            self._contents[CA], table["ca_file"] = _pem(_read_certificates(ca)), CA
        file.update({"mqtt": table | {"certificate_file": CERTIFICATE, "key_file": KEY}})
        self._needs_restart = file.config.mqtt != mqtt

    def write_for_running_station(self, changes: Changes) -> None:
        """It reads the files at each connection, but its settings only at its start."""
        self.write(changes)
        if self._needs_restart:
            changes.left_to_do.append(RESTART)

    def write(self, changes: Changes) -> None:
        """The request goes last, so that an import that was cut short can be repeated."""
        for name, content in self._contents.items():
            changes.write(self._home / name, content)
        self._file.save(changes)
        if (self._home / REQUEST).exists() and _open_request(self._home).public_key() == self._key.public_key():
            changes.remove(self._home / REQUEST)
            changes.remove(self._home / REQUEST_KEY)
        if (named := _common_name(self._leaf.subject)) != (station := self._file.config.name):
            changes.left_to_do.append(f"The certificate names {named!r}: let the broker take that for {station!r}.")
        if self._leaf.not_valid_before_utc > datetime.now(UTC):
            changes.left_to_do.append("The certificate is not valid yet: check this computer's clock.")


def _pair(path: Path, chain: list[x509.Certificate], key_files: list[Path]) -> tuple[x509.Certificate, PrivateKeyTypes]:
    for key in map(_read_key, key_files):
        for certificate in chain:
            if certificate.public_key() == key.public_key():
                return certificate, key
    remedy = "Import the answer to this station's own request, or give the certificate's key with --key."
    raise InputError(f"{path} was made for another key", remedy)


def _read_certificates(path: Path) -> list[x509.Certificate]:
    content = read_bytes(path, most_megabytes=1)
    try:
        if b"-----BEGIN" in content:
            return x509.load_pem_x509_certificates(content)
        return [x509.load_der_x509_certificate(content)]
    except (ValueError, x509.InvalidVersion):
        remedy = "Give it as PEM or DER. `openssl pkcs12` and `openssl pkcs7` unpack .p12 and .p7b files."
        raise InputError(f"{path} holds no certificate", remedy) from None


def _read_key(path: Path) -> PrivateKeyTypes:
    try:
        return serialization.load_pem_private_key(read_bytes(path, most_megabytes=1), password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        remedy = "Give it as PEM without a passphrase; `openssl pkey` removes one."
        raise InputError(f"{path} holds no key that can be read", remedy) from None


def _open_request(home: Path) -> x509.CertificateSigningRequest:
    try:
        return x509.load_pem_x509_csr(read_bytes(home / REQUEST, most_megabytes=1))
    except ValueError:
        raise InputError(f"{home / REQUEST} is damaged", "Delete it and try again.") from None


def _common_name(subject: x509.Name) -> str:
    return "".join(str(part.value) for part in subject.get_attributes_for_oid(NameOID.COMMON_NAME))


def _key_bytes(key: PrivateKeyTypes) -> bytes:
    return key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())


def _pem(certificates: list[x509.Certificate]) -> bytes:
    return b"".join(certificate.public_bytes(PEM) for certificate in certificates)
