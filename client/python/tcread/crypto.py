"""The primitives of "Notation", under the specification's names."""

import hashlib
import hmac
from collections.abc import Iterable

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from nacl.exceptions import BadSignatureError, CryptoError
from nacl.public import SealedBox
from nacl.signing import SigningKey, VerifyKey

from .encoding import P, split, u64
from .errors import NotVerified, require


def L(label: str) -> bytes:
    return f"timecrypt v1 {label}\0".encode()


def H(label: str, data: bytes) -> bytes:
    return hashlib.sha256(L(label) + data).digest()


def M(key: bytes, label: str, data: bytes = b"") -> bytes:
    return hmac.digest(key, L(label) + data, "sha256")


def AES(key: bytes, blocks: bytes) -> bytes:
    """Each block on its own: this is a keyed function that derives keys, and encrypts no data."""
    return Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(blocks)


def F(blocks: bytes) -> list[int]:
    """An element from each block."""
    return [int.from_bytes(block, "little") % 2**127 % P for block in split(blocks, 16)]


def unseal(key: bytes, number: int, associated: bytes, sealed: bytes, what: str) -> bytes:
    try:
        return AESGCM(key).decrypt(u64(number) + bytes(4), sealed, associated)
    except InvalidTag:
        raise NotVerified(f"{what} does not open") from None


def unsalt(key: bytes, associated: bytes, salted: bytes, what: str) -> bytes:
    require(len(salted) >= 32, f"{what} is cut short")
    return unseal(AES(key, salted[:16]), 0, associated, salted[16:], what)


def signing_key(seed: bytes) -> SigningKey:
    return SigningKey(M(seed, "signing"))


def public_key_of(seed: bytes) -> bytes:
    return bytes(signing_key(seed).verify_key)


def unbox(seed: bytes, box: bytes, what: str) -> bytes:
    try:
        return SealedBox(signing_key(seed).to_curve25519_private_key()).decrypt(box)
    except CryptoError:
        raise NotVerified(f"the box with {what} does not open") from None


def check_signature(signer: bytes, label: str, data: bytes, signature: bytes) -> None:
    try:
        VerifyKey(signer).verify(H(label, data), signature)
    except (BadSignatureError, ValueError):
        raise NotVerified(f"the signature of the {label} is wrong") from None


def climb(label: str, node: bytes, index: int, siblings: Iterable[bytes]) -> bytes:
    for i, sibling in enumerate(siblings):
        node = H(label, sibling + node if index >> i & 1 else node + sibling)
    return node
