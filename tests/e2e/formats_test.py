"""The formats that import reads beside CSV and line protocol, and those that it names."""

import gzip
import json

import harness
import importing
from importing import CASES, advice, styled, workbook, zip_of

DAYS = ["2024-01-14T00:00 v=1", "2024-01-15T00:00 v=2"]
HEALTH = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE HealthData [<!ATTLIST Record type CDATA #REQUIRED <!ELEMENT broken>]>
<HealthData><Me/>{}<ActivitySummary/></HealthData>"""


def record(kind, value, source="Phone", unit="count", end="10:00"):
    return (f'<Record type="HK{kind}" sourceName="{source}" unit="{unit}" value="{value}" '
            f'startDate="2024-03-14 10:00:00 +0100" endDate="2024-03-14 {end}:00 +0100"/>')


def entry(content, **links):
    return f"<entry><content>{content}</content>" + "".join(
        f'<link rel="{rel.rstrip("2")}" href="{href}"/>' for rel, href in links.items()
    ) + "</entry>"


def meter_reading(number, power, flow, value):
    reading = f"/UsagePoint/9/MeterReading/{number}"
    return (entry("<e:IntervalBlock><e:interval><e:start>1</e:start></e:interval>"
                  f"<e:IntervalReading><e:cost>12345</e:cost><e:value>{value}</e:value>"
                  "<e:timePeriod><e:start>1705190400</e:start></e:timePeriod></e:IntervalReading>"
                  "</e:IntervalBlock>", self=f"{reading}/IntervalBlock/1")
            + entry("<e:MeterReading/>", self=reading, related=f"{reading}/IntervalBlock",
                    related2=f"/ReadingType/{number}")
            + entry(f"<e:ReadingType><e:powerOfTenMultiplier>{power}</e:powerOfTenMultiplier>"
                    f"<e:uom>72</e:uom><e:flowDirection>{flow}</e:flowDirection></e:ReadingType>",
                    self=f"/ReadingType/{number}"))


class FormatsTest(importing.TestCase):
    def test_each_format(self):
        for name, column, wanted in [
                ("meter.xlsx", "kWh", ("2024-01-14T00:00", 2, 10)),
                ("meter.zip", "kWh", ("2024-01-14T00:00", 2, 10)),
                ("energy.json", "value", ("2024-06-14T12:00", 2, 1500)),
                ("readings.jsonl", "temp", ("2024-06-14T12:00", 2, 43.5)),
                ("range.json", "value", ("2023-11-14T22:13:20Z", 2, 1)),
                ("export.xml", "value", ("2024-03-14T09:00", 2, 500)),
                ("nem12.csv", "E1", ("2024-02-13T14:00", 96, 24))]:
            content = (CASES / name).read_bytes()
            saved = [content, gzip.compress(content), zip_of({"a/é": content, "a/.x": "1"})]
            if not content.startswith(b"PK"):
                saved.append(content.decode().replace("\n", "\r\n").encode("utf-16"))
            for number, each in enumerate(saved):
                with self.subTest(name=name, saved=number):
                    self.bring(each)
                    self.assertEqual(self.totals(column), wanted)

    def test_a_workbooks_cells(self):
        rows = [["Report"], [], [('t="s"', "<v>0</v>"), "Clock", "v", "note"],
                [styled(1, 45305), styled(3, 0.4375), styled(4, 1.125), "a\nb"],
                [styled(1, 45305), styled(3, 0.46875), ("", "<f>A1</f><v>950</v>")],
                [styled(1, 45305), styled(3, 0.5), ('t="e"', "<v>#DIV/0!</v>")],
                ["Total", None, 951.125]]
        texts = ["<r><t>Da</t></r><r><t>te</t></r><rPh><t>x</t></rPh>"]
        self.assertIn("total (row 7)", self.bring(workbook({"S": rows}, texts), "--text", "note"))
        self.assertEqual(self.points("--text"), ["2024-01-14T10:30 v=1.125 note=a\nb",
                                                 "2024-01-14T11:15 v=950"])
        self.bring(workbook({"S": [["t", "v"], [styled(2, 43843.4374999999), "1,5"]]},
                            settings='date1904="1"'))
        self.assertEqual(self.points(), ["2024-01-14T10:30 v=1.5"])
        self.assertIn("sheet 'S', row 3: 'x'", self.bring(workbook({"S": [
            ["t", "v"], [styled(1, 45305), 1], [styled(1, 45306), "x"]]}), code=2))
        self.assertIn("no stored result", self.bring(workbook({"S": [
            ["t", "v"], [styled(1, 45305), ("", "<f>A1</f><v></v>")]]}), code=2))

    def test_parts_are_chosen_or_the_user_is_asked(self):
        def sheets(parts):
            return workbook({name: [line.split(",") for line in text.split("\n")]
                             for name, text in parts.items()})

        first, second, other = "t,v\n2024-01-14,1", "t,v\n2024-01-15,2", "t,w\n2024-01-14,5"
        for pack, flag in ((sheets, "--sheet"), (zip_of, "--member")):
            self.assertIn("read 2 of the 3", self.bring(pack({"info": "a,b", "jan": first,
                                                              "jun": second})))
            self.assertEqual(self.points(), DAYS)
            mixed = pack({"jan": first, "jun": second, "gas": other})
            self.assertRegex(self.bring(mixed, code=2), f"'jan', 'jun', 'gas'.*{flag} NAME")
            self.bring(mixed, flag, "J*")
            self.assertEqual(self.points(), DAYS)
            self.assertIn("but 'jan'", self.bring(mixed, flag, "may", code=2))
            self.assertIn(flag, self.bring(pack({"hall": first, "loft": first}), code=2))

    def test_a_member_of_a_member(self):
        inner = zip_of({"gas.csv": "t,w\n2024-01-14,5", "v.csv": "t,v\n2024-01-14,1"})
        self.bring(zip_of({"a.zip": inner, "b.zip": inner}), "--member", "b.zip/v.csv")
        self.assertEqual(self.points(), DAYS[:1])

    def test_shapes_of_json(self):
        days = ["2024-01-14", "2024-01-15"]
        objects = [{"time": day, "v": at + 1} for at, day in enumerate(days)]
        for document in [objects, [objects], {"made": days[0], "tags": [{"a": 1}], "d": objects},
                         {"hourly": {"time": days, "v": [1, 2]}, "hourly_units": {"v": "W"}},
                         {"columns": ["t", "v"], "values": [[1705190400, 1], [1705276800, 2]]},
                         {"series": {days[0]: {"v": 1}, days[1]: {"v": "2"}}}]:
            with self.subTest(document):
                self.assertEqual(self.bring(json.dumps(document, indent=1)), "")
                self.assertEqual(self.points(), DAYS)
        self.bring('{"ts":1705190400000,"power":{"grid":1.500,"on":true},"l":[7,8]}\n{"x":null}')
        self.assertEqual(self.points(), ["2024-01-14T00:00 power.grid=1.5 power.on=1 l.0=7 l.1=8"])
        several = json.dumps({"a": {"days": objects}, "b": objects[:1]})
        self.bring(several, *advice(self.bring(several, code=2), "--records"))
        self.assertEqual(self.points(), DAYS)
        meters = json.dumps({"unit": "Wh", "meters": [
            {"type": kind, "values": [{"date": days[0], "value": 5}]} for kind in "pq"]})
        self.bring(meters, *advice(self.bring(meters, code=2), "--tag"))
        self.assertEqual((len(self.points()), self.units()), (2, ["value=Wh"] * 2))
        self.assertIn("record 2: 'x'", self.bring(json.dumps(objects).replace(": 2", ': "x"'),
                                                  code=2))
        self.assertIn("input:2: the JSON is cut short", self.bring('[{"a":\n1', code=2))

    def test_a_long_transcript_has_its_late_columns(self):
        self.bring("".join(json.dumps({"time": 1705190400 + at, "v": 1,
                                       **({"w": 2} if at > 79990 else {})}) + "\n"
                           for at in range(80000)))
        self.assertEqual((self.totals("v")[1:], self.totals("w")[1:]), ((80000, 80000), (9, 18)))

    def test_apple_health_keeps_sources_and_samples_apart(self):
        steps = "QuantityTypeIdentifierStepCount"
        export = HEALTH.format(
            record(steps, 3) + record(steps, 4) + record(steps, 5, "Watch")
            + f"<Correlation>{record(steps, 3)}</Correlation>" + record(steps, 6, unit="x")
            + record("CategoryTypeIdentifierSleepAnalysis",
                     "HKCategoryValueSleepAnalysisAsleepCore", end="10:30")
            + '<Workout workoutActivityType="HKWorkoutActivityTypeYoga" duration="2.5" '
            'durationUnit="min" startDate="2024-03-14 10:00:00 +0100"/>')
        self.bring(zip_of({"e/electrocardiograms/a.csv": "t,v\n2024-01-14,1",
                           "e/export_cda.xml": '<?xml version="1.0"?><ClinicalDocument/>',
                           "e/导出.xml": export}))
        self.assertEqual([each.replace(" 2024-03-14T09:00", "") for each in self.points()], [
            ".SleepAnalysis,source=Phone AsleepCore=1800", ".StepCount,source=Phone value=3",
            ".StepCount,source=Phone value=4", ".StepCount,source=Phone,unit=x value=6",
            ".StepCount,source=Watch value=5", ".Workout,activity=Yoga duration=2.5"])
        self.assertEqual(self.units()[:2], ["AsleepCore=s", "value=count"])

    def test_green_button_scales_by_the_linked_type(self):
        feed = '<feed xmlns:e="http://naesb.org/espi">{}</feed>'
        self.bring(feed.format(meter_reading(1, -3, 1, 1234)))
        self.assertEqual((self.points(), self.units()),
                         (["2024-01-14T00:00 cost=0.12345 value=1.234"], ["value=Wh"]))
        self.bring(feed.format(meter_reading(1, 0, 1, 5) + meter_reading(2, 0, 1, 6).replace(
            "1705190400", "1705276800.5")), "--skip", "cost")
        self.assertEqual(self.points(), ["2024-01-14T00:00 value=5", "2024-01-15T00:00 value=6"])
        both = feed.format(meter_reading(1, 3, 1, 2) + meter_reading(2, 0, 19, 7))
        self.bring(both, "--skip", "cost")
        self.assertEqual(self.points(), [
            ",flow=delivered,meter=9,type=72-0-0-0-0-0 2024-01-14T00:00 value=2000.0",
            ",flow=received,meter=9,type=72-0-0-0-0-0 2024-01-14T00:00 value=7"])
        self.assertIn("scale are not known", self.bring(both.replace("related", "via"), code=2))

    def test_nem12_has_meters_channels_and_null_intervals(self):
        day = "200,{},E1B1,1,{},N1,M,KWH,720,\n300,20240114,1,2,{},,,,\n"
        text = (day.format("A", "E1", "V") + "400,1,1,N,,\n400,2,2,A,,\n"
                + day.format("A", "B1", "A") + day.format("B", "E1", "N"))
        self.assertRegex(self.bring(text, "--tz", "+10:00"), "(?s)3 intervals.*cut short")
        self.assertEqual(self.points(), [",nmi=A 2024-01-14T00:00:00+10:00 B1=1",
                                         ",nmi=A 2024-01-14T12:00:00+10:00 B1=2 E1=2"])
        self.bring((CASES / "nem12.csv").read_text().replace(",", ";").replace(".", ","))
        self.assertEqual(self.totals("E1")[1:], (96, 24))
        self.assertIn("expected 2 intervals", self.bring(text.replace("1,2,V", "1,2,3,V"), code=2))

    def test_influxdbs_files_give_the_streams_of_line_protocol(self):
        self.bring(CASES / "annotated.csv")
        wanted = self.points()
        self.assertEqual(wanted, [".air,room=hall 2023-03-14T10:00 temp=21.5 rh=40.0",
                                  ".air,room=loft 2023-03-14T10:00 temp=19.0"])
        at = "2023-03-14T10:00:00Z"
        for text in ["#datatype measurement,tag,double,double,dateTime:RFC3339\n"
                     f"m,room,temp,rh,t\nair,hall,21.5,40,{at}\nair,loft,19,,{at}\n",
                     "#group,false,false,false,true,true,false,false\n"
                     "#datatype,string,long,dateTime:RFC3339,string,string,double,double\n"
                     f",result,table,_time,_measurement,room,temp,rh\n,,0,{at},air,hall,21.5,40\n"
                     "\n#datatype,string,long,dateTime:RFC3339,string,string,string,double\n"
                     ",result,table,_time,_measurement,_field,room,_value\n"
                     f",,1,{at},air,temp,loft,19\n"]:
            self.bring(text)
            self.assertEqual(self.points(), wanted)
        self.bring(CASES / "inspect_export.lp")
        self.assertEqual(self.points(), [".house.temp,probe=a 2023-11-14T22:13:20Z value=21.5",
                                         ".shed.temp,probe=a 2023-11-14T22:13:20Z value=4.5"])
        self.bring(CASES / "inspect_export.lp", "--database", "shed")
        self.assertEqual(self.points(), [".temp,probe=a 2023-11-14T22:13:20Z value=4.5"])
        self.bring("# DML\n# CONTEXT-DATABASE:d\n" + "".join(
            f"# CONTEXT-RETENTION-POLICY:{name}\nm v=1i 1705190400000000000\n"
            for name in ("autogen", "year")))
        self.assertEqual(self.points(), [".m " + DAYS[0], ".year.m " + DAYS[0]])

    def test_prometheus_and_victoriametrics(self):
        labels = {"job": "a", "__name__": "up"}
        for document in [{"metric": labels, "values": [1], "timestamps": [1705190400000]},
                         {"data": {"result": [{"metric": labels, "value": [1705190400, "1"]}]}}]:
            self.bring(json.dumps(document))
            self.assertEqual(self.points(), [".up,job=a 2024-01-14T00:00 value=1.0"])
        self.assertIn("native histograms", self.bring(
            json.dumps({"metric": labels, "histograms": []}), code=2))

    def test_other_formats_are_named(self):
        for content, words in [(b"\xd0\xcf\x11\xe0\0", ".xls file"), (b"PAR1\x15\0", "Parquet"),
                               (b"SQLite format 3\0", "sqlite3 -csv"), (b"%PDF-1.4", "PDF"),
                               (b"<!DOCTYPE html><html>", "web page"), (b"\xfd7zXZ\0", "xz"),
                               (zip_of({"content.xml": ""}), "OpenDocument"),
                               (b"100,NEM13,1", "NEM13"), (b"<?xml ?><a/>", "neither Apple"),
                               (zip_of({"a.csv": "t,v\n2024-01-14,1"})[:-30], "cut short")]:
            with self.subTest(words):
                self.assertIn(words, self.bring(content, code=2))

    def test_limits_on_expansion_and_nesting(self):
        entities = '<!DOCTYPE a [<!ENTITY e "1">]>'
        table = zip_of({"a.csv": "t,v\n2024-01-14,1"})
        shared = [[('t="s"', "<v>0</v>")]] * 200
        for content, words in [
                (zip_of({"a.csv": b"1" * (100 << 20)}), "expands more than 250"),
                (workbook({"S": shared}, [f"<t>{'a' * (1 << 20)}</t>"]), "expands more than 250"),
                (zip_of({"a.zip": zip_of({"b.zip": table})}), "within 2 zips"),
                ("[" * 65, "nest more than 64"),
                ('{"a":"' + "a" * (17 << 20), "longer than"),
                (json.dumps({"time": "2024-01-14", "v": [1] * 8192}), "more than 8192 keys"),
                ("<HealthData>" + "<a>" * 64, "nest more than 64"),
                ('<HealthData a="' + "a" * (48 << 20), "more than 48 MiB"),
                (entities + "<HealthData>" + record("Quantity", "&e;"), "undefined entity"),
                (entities + '<feed xmlns="http://naesb.org/espi">&e;</feed>', "document type")]:
            with self.subTest(words):
                self.assertIn(words, self.bring(content, code=2))
        self.assertEqual(self.user.streams(), [])


if __name__ == "__main__":
    harness.main()
