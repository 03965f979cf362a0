"""The specifications' vectors, and the forms of "Notation" that the reader has no need to write."""

import re
import unittest

import support  # noqa: F401
import harness
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from tcread import crypto


def read_vectors(path):
    page = harness.built(path).read_text(encoding="utf-8")
    blocks = "".join(re.findall(r"```vectors\n(.*?)```", page, re.DOTALL))
    return {name: value[1:-1] if value[0] == '"' else bytes.fromhex(value)
            for name, value in re.findall(r"(\w+) =\s+(.*(?:\n .*)*)", blocks)}


V = read_vectors("docs/specification.md")
HOUR = 3600 * 10**9
MIN_TIME, MAX_TIME = -2**63, 2**63 - 1


class VectorCase(unittest.TestCase):
    vectors = V

    def expect(self, name, made):
        self.assertEqual(made, self.vectors[name], name)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def svarint(*numbers):
    return b"".join(varint(2 * n if n >= 0 else -2 * n - 1) for n in numbers)


def blob(*contents):
    return b"".join(varint(len(each)) + each for each in contents)


def period(count=0, unit=0):
    return bytes([unit]) + varint(count)


def text(string=None):
    return b"\0" if string is None else b"\1" + string.encode() + b"\0"


def sign(seed, label, data):
    return crypto.signing_key(seed).sign(crypto.H(label, data)).signature


def salted(key, associated, plain, salt):
    return salt + AESGCM(crypto.AES(key, salt)).encrypt(bytes(12), plain, associated)
