"""The rules of docs/architecture.md on what may use what, checked in Bazel's own graph."""
import collections
import graphlib
import pathlib
import re
import unittest

SERVER, CLI, SDK = "//server:timecryptd", "//client/cli:timecrypt", "//client/sdk:sdk"
GATEWAY, SECRET = "//client/gateway:gateway", "//crypto/secret:secret"

NEEDS = collections.defaultdict(set)
FILES = collections.defaultdict(set)
for line in pathlib.Path("tests/layers/graph.txt").read_text().splitlines():
    relation, subject, other = line.split()
    (NEEDS if relation == "needs" else FILES)[subject].add(other)


def below(target, avoiding=None):
    """The target and all that it needs, by paths that do not pass through `avoiding`."""
    found, waiting = set(), [target]
    while waiting:
        current = waiting.pop()
        if current not in found and current != avoiding:
            found.add(current)
            waiting.extend(NEEDS[current])
    return found


def files_of(targets):
    return sorted({file for target in targets for file in FILES[target]})


def text(file):
    return pathlib.Path(file).read_text()


def includes(file):
    return re.findall(r'^#include "(.*)"', text(file), re.M)


def package(target):
    return target.split(":")[0]


class LayersTest(unittest.TestCase):
    def test_the_server_has_no_path_to_secret_cryptography_or_to_the_client(self):
        files = files_of(below(SERVER))
        self.assertIn("crypto/public/signature.c", files)
        self.assertEqual([f for f in files if f.startswith(("crypto/secret/", "client/"))], [])

    def test_the_cli_and_the_gateway_reach_secrets_only_through_the_sdk(self):
        for program in (CLI, GATEWAY):
            self.assertIn(SECRET, below(program))
            files = files_of(below(program, avoiding=SDK))
            private = ("crypto/", "client/core/", "client/sdk/")
            self.assertEqual([f for f in files if f.startswith(private)], [])
            # A compiler would also find the headers of whatever the SDK needs.
            self.assertEqual([(f, header) for f in files for header in includes(f)
                              if header.startswith(private)], [])

    def test_base_includes_nothing_from_outside(self):
        files = [f for f in files_of(FILES) if f.startswith("base/")]
        self.assertIn("base/status.h", files)
        roots = ("", "base/include/", "base/include/timecrypt/")
        self.assertEqual([(f, header) for f in files for header in includes(f)
                          if not any(root + header in files for root in roots)], [])

    def test_no_two_packages_need_each_other(self):
        # //server and //client hold both what their folders share and what is made of them, and
        # //proto holds the generated code of its folders.
        def unit(target):
            return target if package(target) in ("//server", "//client") else package(target)

        graph = collections.defaultdict(set)
        for target, needed in NEEDS.items():
            graph[unit(target)] |= {unit(n) for n in needed} - {unit(target)}
        order = list(graphlib.TopologicalSorter(graph).static_order())
        self.assertLess(order.index("//client/gateway/select"),
                        order.index("//client/gateway/influxql"))

    def test_the_librarys_messages_name_no_flag_or_command_of_the_cli(self):
        files = files_of(below(SDK))
        self.assertIn("client/sdk/session/job.c", files)
        advice = re.compile(r"--[a-z]{2}|timecrypt (recover|repair|attest|upgrade|init|publish|"
                            r"grant|revoke|cohort|contacts?|forget|decay|import|delete)\b(?! \d)")
        # The first reads flags for the programs. In the second, a server names its own flag.
        exempt = ("base/flags.c", "base/flags.h", "proto/rpc/call.c")
        self.assertEqual([(f, literal) for f in files if f not in exempt
                          for literal in re.findall(r'"(?:\\.|[^"\\\n])*"', text(f))
                          if advice.search(literal)], [])

    def test_a_type_name_has_one_meaning(self):
        definition = re.compile(r"^(?:\} |struct (?=\w+ \{))(tc_\w+)(?:;| \{)", re.M)
        places = collections.defaultdict(set)
        for file in files_of(FILES):
            for name in definition.findall(text(file)):
                places[name].add(file)
        self.assertEqual(places["tc_run"], {"client/core/stream/runs.h"})
        self.assertEqual({name: files for name, files in places.items() if len(files) > 1}, {})


if __name__ == "__main__":
    unittest.main()
