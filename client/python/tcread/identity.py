"""Who the caller is: "Identities" and "Tokens"."""

import base64
import ipaddress
import re
from collections.abc import Callable

from nacl import bindings, pwhash
from nacl.exceptions import CryptoError
from nacl.public import SealedBox
from nacl.signing import SigningKey

from .crypto import H, M
from .encoding import u64
from .errors import BadInput, NotPermitted, NotVerified

PLAIN = r"timecrypt identity 1\nid (\w+)\nseed ([0-9a-f]{64})\n?"
LOCKED = r"timecrypt identity 2\nid (\w+)\nargon2id (\d{1,2}) (\d{1,7})\nsealed ([0-9a-f]{176})\n?"


def public_id(public_key: bytes) -> str:
    return "tc1" + base64.b32encode(public_key + H("id", public_key)[:3]).decode().lower()


def parse_public_id(text: str) -> bytes:
    if re.fullmatch("tc1[a-z2-7]{56}", text):
        public_key = base64.b32decode(text[3:].upper())[:32]
        if public_id(public_key) == text:
            return public_key
    raise BadInput(f"{text!r} is not a public id, or has a typing error")


def audience(host: str) -> bytes:
    try:
        host = str(ipaddress.ip_address(host))
    except ValueError:
        host = host.lower().removesuffix(".")
    return H("audience", host.encode())


class Identity:
    def __init__(self, seed: bytes) -> None:
        self.seed = seed
        self._key = SigningKey(M(seed, "signing"))
        self.public_key = bytes(self._key.verify_key)

    def token(self, tls_host: str | None, expiry: int) -> str:
        content = b"\1" + self.public_key + u64(expiry)
        content += audience(tls_host) if tls_host else bytes(32)
        signature = self._key.sign(H("token", content)).signature
        return base64.urlsafe_b64encode(content + signature).decode().rstrip("=")

    def unbox(self, box: bytes) -> bytes:
        try:
            return SealedBox(self._key.to_curve25519_private_key()).decrypt(box)
        except CryptoError:
            raise NotVerified("the box with your keys does not open") from None


def parse_identity(file: bytes, passphrase: Callable[[], bytes]) -> Identity:
    """Calls `passphrase` only if the file is locked."""
    text = re.sub("[\r\n]+", "\n", file.decode("ascii", "replace"))
    if found := re.fullmatch(PLAIN, text):
        seed = bytes.fromhex(found[2])
    elif found := re.fullmatch(LOCKED, text):
        passes, kib, sealed = int(found[2]), int(found[3]), bytes.fromhex(found[4])
        if not (1 <= passes <= 16 and 8192 <= kib <= 1048576):
            raise BadInput("the identity file's Argon2id settings are out of range")
        key = pwhash.argon2id.kdf(32, passphrase(), sealed[:16], passes, kib * 1024)
        try:
            seed = bindings.crypto_aead_xchacha20poly1305_ietf_decrypt(
                sealed[40:], found[1].encode(), sealed[16:40], key)
        except CryptoError:
            raise NotPermitted("wrong passphrase") from None
    else:
        raise BadInput("the identity file is not of format 1 or 2")
    identity = Identity(seed)
    if public_id(identity.public_key) != found[1]:
        raise BadInput("the identity file is damaged: its seed does not yield its id")
    return identity
