"""The station's signature on its results."""

import base64
import hashlib

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat, load_pem_public_key

from biostation.core.validation import Strict
from biostation.edge.sessions.messages import Signed
from biostation.edge.vault import Vault


class Signer:
    """Its key comes from the vault's, so it needs no file and no backup of its own."""

    def __init__(self, vault: Vault) -> None:
        kind = "live" if vault.live else "test"
        self._key = Ed25519PrivateKey.from_private_bytes(vault.secret(f"{kind} signing key").secret)
        public = self._key.public_key()
        self.public_key_pem = public.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()
        self.key_id = f"{kind}-{_fingerprint(public)}"

    def sign(self, document: Strict) -> Signed:
        payload = document.model_dump_json()
        signature = base64.b64encode(self._key.sign(payload.encode())).decode()
        return Signed(payload=payload, signature=signature, key_id=self.key_id)


def is_signed_by(signed: Signed, public_key_pem: str) -> bool:
    """Whether this is the key that `key_id` names, and made the signature. Raises ValueError if it is no key."""
    public = load_pem_public_key(public_key_pem.encode())
    if not isinstance(public, Ed25519PublicKey) or signed.key_id.partition("-")[2] != _fingerprint(public):
        return False
    try:
        public.verify(base64.b64decode(signed.signature), signed.payload.encode())
    except InvalidSignature:
        return False
    return True


def _fingerprint(public: Ed25519PublicKey) -> str:
    return hashlib.sha256(public.public_bytes_raw()).hexdigest()[:16]
