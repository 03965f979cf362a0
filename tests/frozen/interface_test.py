"""Programs written against any release keep working: its ABI, its .proto, flags and names."""

import re
import unittest

import interface
import names
import release
import harness


def changed(text, old, new):
    assert old in text, old
    return text.replace(old, new, 1)


class InterfaceTest(unittest.TestCase):
    def setUp(self):
        self.assertTrue(release.every())
        self.header, self.proto = interface.HEADER.read_text(), interface.PROTO.read_text()

    def test_the_library_keeps_every_abi(self):
        library = harness.built("client/libtimecrypt.so")
        exported = interface.output_of("nm", "-D", "--defined-only", library).split()
        self.assertIn("[libtimecrypt.so.0]", interface.output_of("readelf", "-d", library))
        for each in release.every():
            baseline = each / "libtimecrypt.abi"
            self.assertEqual(interface.abi_breaks(baseline, self.header), "")
            symbols = set(re.findall(r"<elf-symbol name='(tc_\w+)'", baseline.read_text()))
            self.assertEqual(symbols - set(exported), {"tc_constants"})

    def test_the_abi_check_sees_breaks_and_allows_additions(self):
        baseline = release.every()[0] / "libtimecrypt.abi"
        for old, new in [("TC_API const char *tc_version(void);", ""),
                         ("uint32_t timeout_ms", "uint64_t timeout_ms"),
                         ("TC_ERR_MEMORY = 12", "TC_ERR_MEMORY = 99"),
                         ("    tc_type type;", "    tc_type type;\n    int64_t more;"),
                         ("TC_TEXT_BYTES 80", "TC_TEXT_BYTES 96")]:
            self.assertTrue(interface.abi_breaks(baseline, changed(self.header, old, new)), new)
        grown = changed(self.header, "} tc_status;",
                        "TC_ERR_NEW = 99 } tc_status;\nTC_API void tc_new(void);")
        self.assertEqual(interface.abi_breaks(baseline, grown), "")

    def test_the_service_keeps_every_definition(self):
        facts = interface.proto_facts(self.proto)
        for each in release.every():
            self.assertEqual(
                interface.proto_facts((each / "timecrypt.proto.txt").read_text()) - facts, set())

    def test_the_proto_check_sees_breaks_and_allows_additions(self):
        facts = interface.proto_facts(self.proto)
        for old, new, breaks in [("sint64 first = 3", "int64 first = 3", True),
                                 ("bytes mac = 5", "bytes mac = 25", True),
                                 ("bytes mac = 5", "bytes tag = 5", True),
                                 ("bool reclaim = 12;", "", True),
                                 ("CONFLICT = 5", "CONFLICT = 55", True),
                                 ("(stream ReadResponse)", "(ReadResponse)", True),
                                 ("bytes mac = 5;", "bytes mac = 5; bytes more = 99;", False)]:
            self.assertEqual(bool(facts - interface.proto_facts(changed(self.proto, old, new))),
                             breaks, new)

    def test_the_programs_keep_every_command_and_flag(self):
        flags = interface.flags()
        for each in release.every():
            promised = set((each / "flags.txt").read_text().splitlines())
            self.assertIn("timecrypt query --every", promised)
            self.assertEqual(promised - flags, set())
        self.assertIn("timecrypt gateway-token --expires", flags)

    def test_every_other_name_stays(self):
        found = names.every()
        self.assertLessEqual({
            "c TC_ROW_LEAVES_OUT = 8", "c tc_value.text", "c tc_outcome_visitor",
            "device TC_DEVICE_MEMORY_BYTES", "python Client.read(start=None)",
            "python InvalidError is a ValueError", "variable TIMECRYPT_HOME", "route POST /write",
            "metric timecrypt_etcd_up gauge", "metric timecrypt_gateway_ready gauge"}, found)
        for each in release.every()[1:]:  # the first release has no such list
            self.assertEqual(set((each / "names.txt").read_text().splitlines()) - found, set())


if __name__ == "__main__":
    harness.main()
