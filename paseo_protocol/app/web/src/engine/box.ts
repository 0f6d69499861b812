// NaCl's `box` for pairing links. `crypto.subtle` has no such cipher, and is missing on plain HTTP anyway.
import nacl from "tweetnacl";

/** Makes a new key pair for a peer. Returns undefined for a key with which everybody would know the secret. */
export function newBox(peerKey: Uint8Array) {
  const { publicKey, secretKey } = nacl.box.keyPair();
  if (nacl.scalarMult(secretKey, peerKey).every((byte) => byte === 0)) return undefined;
  const shared = nacl.box.before(peerKey, secretKey);
  return {
    publicKey,
    encrypt: (message: Uint8Array, nonce: Uint8Array) => nacl.box.after(message, nonce, shared),
    decrypt: (ciphertext: Uint8Array, nonce: Uint8Array) => nacl.box.open.after(ciphertext, nonce, shared) ?? undefined,
  };
}
