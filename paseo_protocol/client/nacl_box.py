"""The default `Box`. It is the only module that imports PyNaCl."""

from __future__ import annotations

try:
    from nacl.exceptions import CryptoError
    from nacl.public import Box, PrivateKey, PublicKey
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "a pairing link needs PyNaCl, which is the extra `relay` of paseo-protocol-slim: "
        "run `pip install 'pynacl>=1.5'`, or give Client a `box` of your own",
        name="nacl",
    ) from error


class NaclBox:
    """Encrypts for one peer, with a new key pair unless it is given a secret key."""

    def __init__(self, peer_key: bytes, secret_key: bytes | None = None) -> None:
        own = PrivateKey(secret_key) if secret_key else PrivateKey.generate()
        self.public_key = bytes(own.public_key)
        try:
            self._box = Box(own, PublicKey(peer_key))
        except CryptoError:  # With such a key, the shared secret would be one that everybody knows.
            raise ValueError("not a usable public key") from None

    def encrypt(self, message: bytes, nonce: bytes) -> bytes:
        """Returns the tag followed by the ciphertext."""
        return self._box.encrypt(message, nonce).ciphertext

    def decrypt(self, ciphertext: bytes, nonce: bytes) -> bytes | None:
        """Returns the message, or None if the tag does not match."""
        try:
            return self._box.decrypt(ciphertext, nonce)
        except CryptoError:
            return None


def new_key_pair() -> tuple[bytes, bytes]:
    """Returns a public key and its secret key."""
    secret = PrivateKey.generate()
    return bytes(secret.public_key), bytes(secret)
