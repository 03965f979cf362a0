"""The Python package, from an installation outside the checkout. All data is synthetic."""

import concurrent.futures
import copy
import datetime
import decimal
import io
import os
import pathlib
import re
import signal
import subprocess
import sys
import tarfile
import tempfile
import warnings
import zipfile

import numpy as np
import pandas as pd
from pandas.testing import assert_frame_equal

import harness
from harness import built

PREFIX = pathlib.Path(tempfile.mkdtemp(dir=os.environ.get("TEST_TMPDIR")))
PACKAGES = PREFIX / "lib/python3/dist-packages"
with tarfile.open(built("prefix.tar")) as archive:
    archive.extractall(PREFIX)
sys.path.insert(0, str(PACKAGES))

import timecrypt  # noqa: E402

ZONE = "Europe/Amsterdam"


def times(count, step="1min", start="2025-03-29", zone=ZONE):
    index = pd.date_range(start, periods=count, freq=step, tz=zone, name="time")
    return pd.DatetimeIndex(index.astype(pd.DatetimeTZDtype("ns", index.tz) if zone else "M8[ns]"),
                            freq=None)


def meter(count=5000, seed=1):
    random = np.random.default_rng(seed)
    return pd.DataFrame({"kwh": random.integers(0, 5000, count) / 100,
                         "pulses": random.integers(-9, 2**40, count)}, times(count))


class PackageTest(harness.TestCase):
    def setUp(self):
        super().setUp()
        caught = warnings.catch_warnings()
        caught.__enter__()
        self.addCleanup(caught.__exit__)
        warnings.simplefilter("error", timecrypt.TimeCryptWarning)
        self.db = self.connect(self.user)

    def connect(self, user, **keywords):
        db = timecrypt.connect(user.server.address, home=user.home, **keywords)
        self.addCleanup(db.close)
        return db

    def python(self, script, path=PACKAGES, **keywords):
        environment = self.user.environment({"PYTHONPATH": str(path)})
        return subprocess.Popen([sys.executable, "-B", "-c", script], env=environment, text=True,
                                cwd=self.directory, stdout=subprocess.PIPE, **keywords)

    def output(self, script, path=PACKAGES):
        with self.python(script, path) as process:
            text = process.communicate(timeout=harness.TIMEOUT_S)[0]
        self.assertEqual(process.returncode, 0)
        return text

    def test_every_kind_of_column_comes_back(self):
        frame = pd.DataFrame({
            "float": [1.5, np.nan, -0.0, np.inf], "int": [1, 2**63 - 1, -2**63, 0],
            "gaps": pd.array([2**60 + 1, None, 3, None], "Int64"), "on": [True, False, True, True],
            "maybe": pd.array([None, True, False, None], "boolean"),
            "température": [1e-300, 1 / 3, 2.0, 3.0]}, times(4))
        self.db.write("all", frame, units={"float": "kWh"})
        read = self.db.read("all")
        assert_frame_equal(read, frame)
        self.assertEqual(read.attrs["units"], {"float": "kWh"})
        self.assertEqual([row["int"] for row in self.user.export("all")],
                         ["1", str(2**63 - 1), str(-2**63), "0"])

        other = pd.DataFrame({
            "small": np.array([1, 2, 3, 4], np.uint8), "none": [None] * 4,
            "decimal": [decimal.Decimal("0.1"), None, decimal.Decimal(2), None],
            7: pd.Series([1, None, 3, 4], dtype=object).array,
            "kind": pd.Categorical([2.5, 1.5, None, 2.5]), "note": ["a", None, "é\n", ""]},
            times(4))
        self.db.write("other", other)
        read = self.db.read("other", text=True).astype(object)
        self.assertEqual(read.where(read.notna(), None).to_dict("list"), {
            "small": [1, 2, 3, 4], "decimal": [0.1, None, 2, None], "7": [1, None, 3, 4],
            "kind": [2.5, 1.5, None, 2.5], "note": ["a", None, "é\n", ""]})
        self.assertNotIn("note", self.db.read("other"))

    def test_a_large_frame_in_any_order_and_its_ranges(self):
        frame = meter(400_000)
        self.db.write("meter", frame.sample(frac=1, random_state=1))
        assert_frame_equal(self.db.read("meter"), frame)
        self.assertEqual(self.db.streams().values.tolist(),
                         [["meter", "owner", False, "1d", ZONE, ["kwh", "pulses"]]])
        day = frame.loc["2025-03-30"]
        self.assertEqual(len(day), 23 * 60)
        for start, end in (("2025-03-30", "2025-03-31"),
                           (datetime.date(2025, 3, 30), np.datetime64("2025-03-31")),
                           (pd.Timestamp("2025-03-29T23:00Z") - pd.Timedelta(1), day.index[-1]
                            + pd.Timedelta(1))):
            assert_frame_equal(self.db.read("meter", start=start, end=end), day)
        empty = self.db.read("meter", end="2020-01-01", columns="kwh", tz="-03:30")
        self.assertEqual((empty.shape, empty.index.tz.utcoffset(None).total_seconds()),
                         ((0, 1), -12600))
        self.db.delete("meter", start="2025-03-30")
        self.assertEqual(len(self.db.read("meter")), 24 * 60)
        self.assertRaises(timecrypt.InvalidError, self.db.delete, "meter", start=None, end=None)
        self.assertRaises(timecrypt.InvalidError, self.db.delete, "meter", end="now", all=True)
        self.db.delete("meter", all=True)
        self.assertTrue(self.db.streams().empty)

    def test_arrays(self):
        moments = np.arange("2025-01-01", "2025-01-04", dtype="M8[D]")
        self.db.write("a", np.arange(6.0)[::2], times=moments)
        self.db.write("a", {"n": np.ma.MaskedArray([2**60 + 1, 2, 3], [0, 1, 0]),
                            "s": pd.Series([7, 8, 9], [2, 1, 0])}, times=moments)
        read, columns = self.db.read_arrays("a")
        self.assertEqual(read.tolist(), moments.astype("M8[ns]").tolist())
        self.assertEqual({name: values.tolist() for name, values in columns.items()},
                         {"value": [0, 2, 4], "n": [2**60 + 1, None, 3], "s": [7, 8, 9]})

    def test_local_and_repeated_times(self):
        naive = pd.Series([1.0, 2.0], pd.to_datetime(["2025-07-01", "2025-07-01"]), name="v")
        with self.assertWarnsRegex(timecrypt.TimeCryptWarning, "1 points share their time"):
            self.db.write("local", naive, tz=ZONE)
        self.assertEqual(self.user.export("local"), [{"time": "2025-07-01T00:00:00+02:00",
                                                      "v": "2.0"}])
        self.db.write("local", naive, keep_duplicates=True)
        self.assertEqual(self.db.read("local").v.tolist(), [1, 2])
        with self.assertRaisesRegex(timecrypt.InvalidError, "02:30:00 is skipped or repeated"):
            self.db.write("local", pd.Series([1], pd.to_datetime(["2025-10-26 02:30"])))

    def test_queries_have_the_rows_of_the_command(self):
        for host in (1, 2):
            self.db.write(f"m,host={host}", meter(seed=host).drop(meter().index[1440:2900]))
        for flags, keywords in (
                ("", {}),
                ("--stats count,sum,p99.5,median,first_time,last --every 12h",
                 {"stats": ["count", "sum", "p99.5", "median", "first_time", "last"],
                  "every": "12h"}),
                ("--combine --every 1d --fill linear --column kwh --from 2025-03-29T06:00 --tz UTC",
                 {"combine": True, "every": "1d", "fill": "linear", "columns": ["kwh"],
                  "start": "2025-03-29T06:00", "tz": "UTC"}),
                ("--group-by host --profile weekday --stats mean,max",
                 {"group_by": "host", "profile": "weekday", "stats": "mean,max"})):
            with self.subTest(flags):
                text = self.user.run("query", "m,*", *flags.split(), "--format", "csv").stdout
                wanted = pd.read_csv(io.StringIO(text), float_precision="round_trip")
                got = self.db.query("m,*", **keywords)
                self.assertEqual(list(got), list(wanted))
                for name, column in got.items():
                    if isinstance(column.dtype, pd.DatetimeTZDtype):
                        wanted[name] = pd.to_datetime(wanted[name], utc=True)
                    self.assertEqual(column.dropna().to_dict(), wanted[name].dropna().to_dict())

    def test_sharing(self):
        doctor = self.new_user()
        theirs = self.connect(doctor)
        self.db.write("heart", meter())
        self.db.write("steps", meter(10))
        self.db.set_contact("doctor", theirs.id)
        self.assertEqual(self.db.contacts(), {"doctor": doctor.id})
        disclosed = self.db.grant("hea*", "doctor", resolution="1d", stats="mean", columns="kwh")
        self.assertRegex(disclosed["heart"], "mean")
        self.assertEqual(self.db.grants()[["stream", "reader"]].values.tolist(),
                         [["heart", "doctor"]])
        with self.assertWarnsRegex(timecrypt.TimeCryptWarning, "not contacts"):
            means = theirs.query("*/heart", every="1d")
        self.assertEqual(means["mean"].tolist(),
                         self.db.query("heart", every="1d", columns="kwh")["mean"].tolist())
        with self.assertRaises(timecrypt.DeniedError):
            theirs.read(f"{self.db.id}/heart")
        with self.assertRaises(timecrypt.DeniedError):
            theirs.write(f"{self.db.id}/heart", meter(1))
        self.user.run("grant", "later*", "doctor", "--future")
        with self.assertWarnsRegex(timecrypt.TimeCryptWarning, "a rule still grants"):
            self.assertEqual(self.db.revoke("h*", "doctor"), ["heart"])
        self.assertEqual(self.db.revoke("later*", "doctor"), [])
        self.assertEqual(self.user.rows("rules"), [])
        with self.assertRaises(timecrypt.InvalidError):
            self.db.revoke("steps", "doctor")
        with self.assertRaises(timecrypt.NotFoundError):
            theirs.query(f"{self.db.id}/heart")

    def test_each_failure_has_its_exception(self):
        self.db.write("m", meter())
        with self.assertRaises(timecrypt.ExistsError):
            timecrypt.init(self.user.home)
        with self.assertRaises(timecrypt.LimitError):
            self.db.query("m", every="1ms")
        with self.assertRaises(timecrypt.InvalidError) as caught:
            self.db.query("m", columns="absent")
        self.assertEqual((caught.exception.status, caught.exception.cause), (1, 8))
        home = self.directory / "locked"
        identity = timecrypt.init(home, passphrase="correct horse battery")
        with self.assertRaises(timecrypt.DeniedError):
            timecrypt.connect(home=home, passphrase="wrong")
        with timecrypt.connect(home=home, passphrase="correct horse battery") as db:
            self.assertEqual(db.id, identity)
        with self.assertRaisesRegex(timecrypt.InvalidError, "closed"):
            db.streams()
        with timecrypt.connect(self.new_server().address, home=self.user.home) as db, \
                self.assertRaises(timecrypt.VerificationError):
            db.read("m")
        self.server.stop()
        with self.assertRaises(timecrypt.UnavailableError):
            self.connect(self.user, timeout=0.2).read("m")
        header = (PREFIX / "include/timecrypt/status.h").read_text()
        self.assertEqual(sorted(kind.status for kind in timecrypt.Error.__subclasses__()),
                         [int(number) for number in re.findall(r"TC_ERR_\w+ = (\d+)", header)])

    def test_no_argument_does_worse_than_raise(self):
        self.db.write("m", meter(10))
        frame = meter(2)
        odd = [None, -1, 2**70, 1.5, np.nan, b"m", "", "m\0", "\ud800", "x" * 100_000, "a/b/c", "*",
               [], [None], ["kwh", "kwh"], {}, object(), pd.NaT, np.datetime64("9999-01-01"),
               np.zeros((2, 2)), frame.reset_index(), frame.set_axis(["a", "a"], axis=1),
               frame.assign(z=1j), frame.assign(z=2**63), frame.assign(z=[2**70, 1]),
               frame.assign(z=["a", 1]), frame.assign(z="\0"), frame.assign(z=frame.index),
               frame.set_axis([frame.index[0], pd.NaT])]
        calls = [
            (self.db.write, {"stream": "w", "data": frame}, "times tz window units"),
            (self.db.read, {"stream": "m"}, "start end columns tz text"),
            (self.db.query, {"streams": "m"}, "stats every start columns tz group_by profile fill"),
            (self.db.grant, {"stream": "m", "reader": self.new_user().id},
             "start resolution columns stats expires"),
            (self.db.revoke, {"stream": "m", "reader": "nobody"}, ""),
            (self.db.streams, {"pattern": "*"}, ""),
            (self.db.set_contact, {"name": "n", "id": None}, ""),
            (timecrypt.connect, {"home": self.user.home}, "server ca timeout passphrase")]
        warnings.simplefilter("ignore")
        raised = 0
        for call, usual, others in calls:
            for name in [*usual, *others.split()]:
                for value in odd:
                    try:
                        call(**usual | {name: value})
                    except (timecrypt.Error, TypeError, ValueError) as error:
                        raised += 1
                        self.assertTrue(str(error))
        self.assertGreater(raised, 900)
        self.assertRaises(TypeError, copy.copy, self.db)
        assert_frame_equal(self.db.read("m"), meter(10))

    def test_signatures_are_those_of_the_header(self):
        from timecrypt import _library
        header = re.sub(r"/\*.*?\*/", "", built("client/flat/timecrypt.h").read_text(), flags=re.S)
        header = re.sub(r"void \(\*visit\)\(.*?\)", "void *visit", header, flags=re.S)
        codes = {"tc_status": "!", "void": "-", "bool": "b", "double": "d", "int64_t": "i",
                 "size_t": "n", "uint32_t": "u"}

        def code(declaration):
            words = declaration.replace("*", " * ").split()
            if "*" in words:
                return "s" if words[:3] == ["const", "char", "*"] and words.count("*") == 1 else "p"
            return codes.get(words[0], "e")

        for name, declared in _library.SIGNATURES.items():
            result, arguments = re.search(
                rf"TC_API (?:TC_MUST_CHECK\s+)?([\w\s*]+?)\btc_{name}\((.*?)\);", header,
                re.S).groups()
            self.assertEqual(declared, code(result) + "".join(
                code(each) for each in arguments.split(",") if each != "void"), name)

    def test_threads_share_a_client(self):
        def work(seed):
            self.db.write(f"t{seed}", meter(seed=seed))
            assert_frame_equal(self.db.read(f"t{seed}"), meter(seed=seed))
            return seed

        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(work, range(8))), list(range(8)))

    def test_a_waiting_call_lets_other_threads_run_and_ends_on_ctrl_c(self):
        self.db.write("m", meter(10))
        script = """if True:
            import threading, time, timecrypt
            def report():
                while not any(thread.name == "timecrypt" for thread in threading.enumerate()):
                    time.sleep(0.01)
                time.sleep(0.2)
                print("waiting", flush=True)
            db = timecrypt.connect(timeout=3600)
            threading.Thread(target=report).start()
            try:
                db.read("m")
            except KeyboardInterrupt:
                print("interrupted", flush=True)
            input()
            print(len(db.read("m")))"""
        self.server.freeze()
        self.addCleanup(self.server.thaw)
        with self.python(script, stdin=subprocess.PIPE,
                         preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as child:
            self.assertEqual(child.stdout.readline(), "waiting\n")
            child.send_signal(signal.SIGINT)
            self.assertEqual(child.stdout.readline(), "interrupted\n")
            self.server.thaw()
            self.assertEqual(child.communicate("\n", harness.TIMEOUT_S)[0], "10\n")

    def test_a_forked_child_is_told_why_it_cannot_go_on(self):
        self.assertEqual(self.output("""if True:
            import os, sys, timecrypt
            db = timecrypt.connect()
            db.streams()
            if os.fork() == 0:
                for call in (db.streams, lambda: timecrypt.connect().streams()):
                    try:
                        call()
                    except timecrypt.InvalidError as error:
                        print("fork" in str(error))
                sys.exit()
            print(os.wait()[1], len(db.streams()))"""), "True\nTrue\n0 0\n")

    def test_generated_messages_can_share_the_name(self):
        (self.directory / "timecrypt/v1").mkdir(parents=True)
        self.write("timecrypt/v1/timecrypt_pb2.py", "")
        self.assertEqual(self.output("import sys, timecrypt.v1.timecrypt_pb2\n"
                                     "print(timecrypt.__version__, 'pandas' in sys.modules)"),
                         self.user.run("--version").stdout.split()[-1] + " False\n")

    def test_the_wheel_works_by_itself(self):
        wheel = subprocess.run(["deploy/packaging/wheel.sh", built("prefix.tar"), self.directory],
                               check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
        with zipfile.ZipFile(wheel) as contents:
            contents.extractall(self.directory / "site")
        self.db.write("m", meter(3))
        self.assertTrue((self.directory / "site/timecrypt/py.typed").exists())
        self.assertEqual(self.output("import timecrypt; print(len(timecrypt.connect().read('m')))",
                                     self.directory / "site"), "3\n")

    def test_the_manuals_analysis_over_many_owners(self):
        blocks = re.findall(r"```python\n(.*?)```", built("docs/python.md").read_text(), re.S)
        sharing, analysis = (next(block for block in blocks if word in block)
                             for word in ("db.grant(", "contacts_only"))
        for level in (60, 70, 90):
            db = self.connect(self.new_user())
            db.write("heart", pd.DataFrame({"bpm": level}, times(24 * 70, "1h", "2024-12-01")))
            self.db.set_contact(f"owner{level}", db.id)
            exec(sharing, {"db": db, "analyst_id": self.db.id})
        names = {"db": self.db}
        exec(analysis, names)
        self.assertEqual(names["by_owner"].mean().to_dict(),
                         {"owner60": 60, "owner70": 70, "owner90": 90})
        self.assertAlmostEqual(names["everyone"]["mean"].iloc[0], 220 / 3)


if __name__ == "__main__":
    harness.main()
