"""Who the caller is: "Identities" and "Tokens"."""

import base64
import copy
import ipaddress
import re
from collections.abc import Callable

from nacl import bindings, pwhash
from nacl.exceptions import CryptoError

from .crypto import H, public_key_of, signing_key
from .encoding import u64
from .errors import BadInput, NotPermitted, NotVerified
from .key_log import KeyLog

FILE = r"timecrypt identity ([1-4])\nid (\w+)\n(.*?)(?:\nlog ((?:[0-9a-f]{2})+))?\n?"
PLAIN = r"seed ([0-9a-f]{64})"
LOCKED = r"argon2id (\d{1,2}) (\d{1,7})\nsealed ([0-9a-f]{176})"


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
    """A person's keys, from the newest seed, and those of any groups that it has joined."""

    def __init__(self, seed: bytes, log: KeyLog | None = None) -> None:
        self.log, self.seeds = log, log.seeds(seed) if log else [seed]  # by their numbers
        self.public_key = public_key_of(self.seeds[0])  # the id
        self._held = {self.public_key: self.seeds}

    def with_groups(self, seeds: dict[bytes, list[bytes]]) -> "Identity":
        joined = copy.copy(self)
        joined._held = {**seeds, self.public_key: self.seeds}
        return joined

    def stands_for(self, holder: bytes) -> bool:
        return holder in self._held

    def seed_of(self, holder: bytes, number: int, key: bytes) -> bytes | None:
        """Of a key of its own or of a group's, whose administrator could have sealed any seeds."""
        seeds = self._held[holder]
        fits = number < len(seeds) and public_key_of(seeds[number]) == key
        return seeds[number] if fits else None

    def token(self, tls_host: str | None, expiry: int) -> str:
        content = b"\1" + self.public_key + u64(expiry)
        content += audience(tls_host) if tls_host else bytes(32)
        signature = signing_key(self.seeds[-1]).sign(H("token", content)).signature
        return base64.urlsafe_b64encode(content + signature).decode().rstrip("=")


def _unlock(lines: re.Match[str], its_id: str, passphrase: Callable[[], bytes]) -> bytes:
    passes, kib, sealed = int(lines[1]), int(lines[2]), bytes.fromhex(lines[3])
    if not (1 <= passes <= 16 and 8192 <= kib <= 1048576):
        raise BadInput("the identity file's Argon2id settings are out of range")
    key = pwhash.argon2id.kdf(32, passphrase(), sealed[:16], passes, kib * 1024)
    try:
        return bindings.crypto_aead_xchacha20poly1305_ietf_decrypt(
            sealed[40:], its_id.encode(), sealed[16:40], key)
    except CryptoError:
        raise NotPermitted("wrong passphrase") from None


def parse_identity(file: bytes, passphrase: Callable[[], bytes]) -> Identity:
    """Calls `passphrase` only if the file is locked."""
    found = re.fullmatch(FILE, re.sub("[\r\n]+", "\n", file.decode("ascii", "replace")), re.DOTALL)
    version, its_id, rest, log = found.groups("") if found else ("",) * 4
    is_locked = version in ("2", "4")
    lines = re.fullmatch(LOCKED if is_locked else PLAIN, rest)
    if not lines or bool(log) != (version in ("3", "4")):
        raise BadInput("the identity file is not of format 1 to 4")
    seed = _unlock(lines, its_id, passphrase) if is_locked else bytes.fromhex(lines[1])
    try:
        identity = Identity(seed, KeyLog(bytes.fromhex(log), may_be_group=False) if log else None)
    except NotVerified:
        raise BadInput("the identity file is damaged: its key log does not verify") from None
    if public_id(identity.public_key) != its_id:
        raise BadInput("the identity file is damaged: its seed does not yield its id")
    return identity
