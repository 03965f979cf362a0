"""Runs the shell blocks of docs/grpc.md as they are written, and compares what they print.

TIMECRYPT_GRPCURL          the path of grpcurl, if it is not on PATH
TIMECRYPT_REQUIRE_GRPCURL  1 to fail without it, and not skip
"""

import os
import pathlib
import re
import shutil
import subprocess
import sys

sys.path.insert(0, str(pathlib.Path(__file__).absolute().parents[1] / "e2e"))
import harness  # noqa: E402

END = "--- the end of a block ---\n"


def examples():
    """Each shell block, with the block of text that follows it directly, or else nothing."""
    page = harness.built("docs/grpc.md").read_text()
    found = re.findall(r"^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", page, re.M | re.S)
    assert len(found) == page.count("```sh") > 0
    assert sum(bool(output) for _, output in found) == page.count("```text")
    return found


def pattern_of(output):
    """White space does not count, and an ellipsis stands for base64 or a number."""
    return r"[\w+/=.]+".join(map(re.escape, "".join(output.split()).split("…")))


class GrpcTest(harness.TestCase):
    def first_server(self):
        self.grpcurl = os.environ.get("TIMECRYPT_GRPCURL") or shutil.which("grpcurl")
        if not self.grpcurl:
            self.assertNotEqual(os.environ.get("TIMECRYPT_REQUIRE_GRPCURL"), "1", "no grpcurl")
            harness.skip("the examples of docs/grpc.md need grpcurl, or micromamba to fetch it")
        return self.new_server()

    def shell(self, script, user):
        """Runs a script beside the protos, as they are installed, and returns all its output."""
        prefix = user.home.parent / "prefix"
        for link, target in [("bin/grpcurl", self.grpcurl), ("bin/timecrypt", harness.CLIENT),
                             ("share/timecrypt/proto", harness.built("proto"))]:
            (prefix / link).parent.mkdir(parents=True, exist_ok=True)
            (prefix / link).symlink_to(target)
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script], cwd=prefix, timeout=harness.TIMEOUT_S,
            env=user.environment({"PATH": f"{prefix}/bin:{os.environ['PATH']}",
                                  "PREFIX": str(prefix)}),
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            encoding="utf-8")
        self.assertEqual(done.returncode, 0, done.stdout)
        return done.stdout

    def test_the_examples_print_what_the_page_shows(self):
        blocks = examples()
        script = "".join(f"{commands}printf %s '{END}'\n" for commands, _ in blocks)
        *outputs, rest = self.shell(script, self.user).split(END)
        self.assertEqual((len(outputs), rest), (len(blocks), ""))
        for (commands, shown), printed in zip(blocks, outputs):
            self.assertTrue(re.fullmatch(pattern_of(shown), "".join(printed.split())),
                            f"\n{commands}\nprinted\n\n{printed}")

    def test_a_token_names_the_first_host_where_there_is_tls(self):
        certs = self.directory / "certs"
        self.user.run("certs", certs, "127.0.0.1")
        user = self.new_user(self.new_server(
            args=["--tls-cert", certs / "127.0.0.1.pem", "--tls-key", certs / "127.0.0.1.key"]))
        printed = self.shell(f"""
            list() {{
                grpcurl -cacert {certs}/ca.pem -import-path share/timecrypt/proto \\
                    -proto timecrypt/v1/timecrypt.proto \\
                    -H "authorization: Bearer $(timecrypt token "$@")" \\
                    "$TIMECRYPT_SERVER" timecrypt.v1.TimeCrypt/List
            }}
            list --ca {certs}/ca.pem --server "$TIMECRYPT_SERVER,localhost:1"
            ! list""", user)
        self.assertRegex(printed, r"(?s)^\{\s*\}\n.*Unauthenticated.*made for another server")


if __name__ == "__main__":
    harness.main()
