"""Just enough protobuf and cryptography to call the server without the client."""

import base64
import ctypes
import ctypes.util
import hashlib
import struct
import time

SODIUM = ctypes.CDLL(ctypes.util.find_library("sodium"))
if SODIUM.sodium_init() < 0:
    raise RuntimeError("libsodium does not start")


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    """One field, from a number or from bytes. A message is its fields joined."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def signed_field(number, value):
    return field(number, value << 1 ^ value >> 63)


def values(message, number):
    """Every value of one field."""
    at, found = 0, []

    def take_varint():
        nonlocal at
        byte, at = message[at], at + 1
        return byte if byte < 128 else byte & 127 | take_varint() << 7

    while at < len(message):
        key, value = take_varint(), take_varint()
        if key & 7 == 2:
            value, at = message[at:at + value], at + value
        if key >> 3 == number:
            found.append(value)
    return found


def digest(label, *parts):
    return hashlib.sha256(b"".join([f"timecrypt v1 {label}\0".encode(), *parts])).digest()


class Identity:
    def __init__(self, seed):
        public, self._secret = ctypes.create_string_buffer(32), ctypes.create_string_buffer(64)
        SODIUM.crypto_sign_seed_keypair(public, self._secret, digest("test seed", seed))
        self.key = public.raw

    @property
    def id(self):
        return "tc1" + base64.b32encode(self.key + digest("id", self.key)[:3]).decode().lower()

    def sign(self, label, content):
        signature = ctypes.create_string_buffer(64)
        SODIUM.crypto_sign_detached(signature, None, digest(label, content),
                                    ctypes.c_ulonglong(32), self._secret)
        return content + signature.raw

    def vouch(self, manifest):
        """Ends a manifest with a signature that covers it alone."""
        return manifest + b"\0\0" + self.sign("manifest", digest("manifest hash", manifest))[-64:]

    def manifest(self, stream, definition, earlier=0, peaks=(), body=b""):
        """The one that follows `earlier` versions, whose history has these `peaks`."""
        return self.vouch(b"".join([
            b"\1", stream, struct.pack("<Q", earlier + 1), digest("definition hash", definition),
            digest("history", struct.pack("<Q", earlier), *peaks), self.key, body]))

    def token(self, lifetime_s=600, audience=bytes(32), label="token"):
        content = b"\1" + self.key + struct.pack("<q", int(time.time()) + lifetime_s) + audience
        return "Bearer " + base64.urlsafe_b64encode(self.sign(label, content)).decode().rstrip("=")

    def creation(self, number, writers=()):
        """A stream's id, and the StreamCommit that creates it empty."""
        name_tag, version = number.to_bytes(16, "little"), struct.pack("<Q", 1)
        stream = digest("stream", self.key, name_tag)[:16]
        members = b"".join(writer.key + b"\1\0" for writer in writers)
        definition = self.sign("definition", b"".join([
            b"\1", self.key, name_tag, version, b"\0", varint(len(members)), members]))
        manifest = self.manifest(stream, definition)
        return stream, field(1, stream) + field(3, manifest) + field(4, definition)
