"""The vectors of docs/inference-specification.md, in plain integers and with no transform."""

import hashlib
import itertools
import struct

import support  # noqa: F401
import harness
import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms
from pages import VectorCase, read_vectors
from tcread.crypto import H

V = read_vectors("docs/inference-specification.md")
N, Q, PSI = 2048, 2**50 - 2**14 + 1, 1080667890455
ROOTS = np.array([pow(PSI, 2 * int(f"{i:011b}"[::-1], 2) + 1, Q) for i in range(N)], object)

OUTPUTS, CHANNELS, TAPS, K = 3, 3, (0, 2), 2
T, CW, MW = 6, 2, 2
INPUTS, OUTS = -(-CHANNELS // CW), -(-OUTPUTS // MW)
WANTED = [(0, 1, 2, 3), (0, 2)]  # of each tile
WEIGHTS = np.frombuffer(V["weights"], np.int8).astype(object).reshape(OUTPUTS, CHANNELS, len(TAPS))
SAMPLES = np.array([int(x) for x in V["samples"].split()], object).reshape(-1, CHANNELS, T)
KEY = np.array([k % 3 - 1 for k in range(N)], object)


def as_bytes(residues):
    whole = sum(residue << 50 * i for i, residue in enumerate(residues))
    return whole.to_bytes(-(-50 * len(residues) // 8), "little")


def sha256(data):
    return hashlib.sha256(data).digest()


def as_text(numbers):
    return " ".join(map(str, numbers))


def values(coefficients):
    total = np.zeros(N, object)
    for coefficient in reversed(np.trim_zeros(list(coefficients), "b")):
        total = (total * ROOTS + coefficient) % Q
    return total


def coefficient(its_values, k):
    """Summed over the roots, every power of X below the 2,048th but X^0 vanishes."""
    total = sum(v * pow(root, 2 * N - k, Q) for v, root in zip(its_values, ROOTS))
    return total * pow(N, -1, Q) % Q


def expand(n):
    for attempt in itertools.count():
        counter_and_nonce = struct.pack("<IQI", 0, n, attempt)
        stream = Cipher(algorithms.ChaCha20(V["seed"], counter_and_nonce), None).encryptor()
        found = [word % 2**50 for word in struct.unpack(f"<{N}Q", stream.update(bytes(8 * N)))]
        if max(found) < Q:
            return np.array(found, object)


def weight_polynomial(j, i):
    made = [0] * N
    for (m, c, tap), weight in np.ndenumerate(WEIGHTS[j * MW:(j + 1) * MW, i * CW:(i + 1) * CW]):
        made[m * CW * T + (CW - 1 - c) * T + K - TAPS[tap]] = weight
    return made


def places(tile):
    return [m * CW * T + (CW - 1) * T + K + p for m in range(MW) for p in WANTED[tile]]


class InferenceTest(VectorCase):
    vectors = V

    def test_a_seed_expands(self):
        self.expect("expanded_start", as_bytes(expand(1)[:3]))
        self.expect("expanded_hash", sha256(as_bytes(expand(1))))

    def test_the_order_of_values(self):
        self.expect("values_of_x", as_text(values([0, 1])[:4]))

    def test_packing(self):
        self.expect("weights_hash", H("weights", V["weights"]))
        self.expect("weight_polynomial", as_text(weight_polynomial(0, 0)[:24]))
        largest = max(np.abs(WEIGHTS).sum(axis=(1, 2)))
        self.expect("shift", str(max(d for d in range(50) if 2 * 2**d * (255 * largest + 1) < Q)))

    def test_a_call_decrypts_to_the_convolution(self):
        unit, key, tiles, given = 2**int(V["shift"]), values(KEY), b"", {}
        self.expect("key_hash", sha256(as_bytes(key)))
        for t, samples in enumerate(SAMPLES):
            tiles += bytes([sum(1 << p for p in WANTED[t])])
            for i in range(INPUTS):
                n = t * INPUTS + i
                noisy = np.array([(k + n) % 43 - 21 for k in range(N)], object)
                x = samples[i * CW:(i + 1) * CW].flatten()
                noisy[:len(x)] += unit * x
                given[t, i] = np.array([expand(n), (values(noisy) - expand(n) * key) % Q])
                tiles += as_bytes(given[t, i][1])
        self.expect("tiles_start", tiles[:26])
        self.expect("tiles_hash", sha256(tiles))

        products, results, expected = b"", [], []
        for j, t in itertools.product(range(OUTS), range(len(SAMPLES))):
            a, b = sum(values(weight_polynomial(j, i)) * given[t, i] for i in range(INPUTS)) % Q
            wanted = [coefficient(b, k) for k in places(t)]
            products += as_bytes(a) + as_bytes(wanted)
            for k, each in zip(places(t), wanted):
                centred = (each + coefficient(a * key, k) + Q // 2) % Q - Q // 2
                results.append((centred + unit // 2) // unit)
            expected += [(WEIGHTS[m] * SAMPLES[t][:, [p + o for o in TAPS]]).sum()
                         if m < OUTPUTS else 0
                         for m in range(j * MW, (j + 1) * MW) for p in WANTED[t]]
        self.expect("products_end", as_bytes(wanted))
        self.expect("products_hash", sha256(products))
        self.expect("results", as_text(results))
        self.assertEqual(results, expected)


if __name__ == "__main__":
    harness.main()
