"""Microsoft SEAL decrypts our ciphertexts, and computes the same products to the bit.

TIMECRYPT_NODE       the path of Node.js
TIMECRYPT_NODE_SEAL  what tools/node_seal.sh prints
"""

import json
import os
import subprocess
import unittest

import harness


def output(*command, **keywords):
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=harness.TIMEOUT_S,
                          **keywords).stdout


class SealTest(unittest.TestCase):
    def test_seal_agrees_with_the_portable_build_and_the_fastest(self):
        if not os.environ.get("TIMECRYPT_NODE_SEAL"):
            harness.skip("node-seal needs Node.js and npm")
        for portable in "01":
            text = output(harness.built("tests/inference/ciphertexts"),
                          env={**os.environ, "TIMECRYPT_PORTABLE": portable})
            ours = json.loads(text)
            seal = json.loads(output(os.environ["TIMECRYPT_NODE"], "tests/inference/seal.js",
                                     os.environ["TIMECRYPT_NODE_SEAL"], input=text))
            self.assertEqual(seal["modulus"], 2**50 - 2**14 + 1)
            self.assertTrue(seal["inputs"] == [one["x"] for one in ours["inputs"]])
            self.assertTrue(seal["a"] == ours["a"])
            self.assertGreater(len(set(ours["results"])), 50)
            for name in ("b", "results"):
                self.assertEqual([seal[name][place] for place in ours["places"]], ours[name])


if __name__ == "__main__":
    harness.main()
