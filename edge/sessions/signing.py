"""The station's signature on its results."""

import base64
import hashlib

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from biostation.edge.sessions.messages import Result, Signed
from biostation.edge.vault import Vault


class Signer:
    """Its key comes from the vault's, so it needs no file and no backup of its own."""

    def __init__(self, vault: Vault) -> None:
        kind = "live" if vault.live else "test"
        self._key = Ed25519PrivateKey.from_private_bytes(vault.secret(f"{kind} signing key").secret)
        public = self._key.public_key()
        self.public_key_pem = public.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()
        self.key_id = f"{kind}-{hashlib.sha256(public.public_bytes_raw()).hexdigest()[:16]}"

    def sign(self, result: Result) -> Signed:
        payload = result.model_dump_json()
        signature = base64.b64encode(self._key.sign(payload.encode())).decode()
        return Signed(payload=payload, signature=signature, key_id=self.key_id)
