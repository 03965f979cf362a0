"""The limits of the files that import reads: at each one, just past it, and far past it."""

import gzip
import io
import json
import zipfile

import capped
from capped import KIB, MIB, harness, names, within

S = ("--precision", "s")
FREE_EXPANSION_BYTES = 64 * MIB
FEED = '<feed xmlns="http://naesb.org/espi">'
RECORD = ('<Record type="HKQuantityTypeIdentifierStepCount" sourceName="Phone" unit="count" '
          'value="1" startDate="2024-03-14 10:00:00 +0100" endDate="2024-03-14 10:00:00 +0100"/>')


def zip_of(members, method=zipfile.ZIP_STORED):
    """It compresses nothing by default, so that the limit on expansion stays out of the way."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def row_of(*cells):
    return "<row>" + "".join(
        f'<c t="inlineStr"><is><t>{cell}</t></is></c>' if isinstance(cell, str)
        else f"<c><v>{cell}</v></c>" for cell in cells) + "</row>"


def sheet_of(*times):
    return row_of("time", "v") + "".join(row_of(time, 1) for time in times)


def workbook(sheets, texts=(), method=zipfile.ZIP_STORED):
    """Each sheet is the XML of its rows."""
    numbers = range(len(sheets))
    return zip_of({
        "xl/workbook.xml": '<workbook xmlns:r="r"><sheets>' + "".join(
            f'<sheet name="s{n}" r:id="r{n}"/>' for n in numbers) + "</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": "<Relationships>" + "".join(
            f'<Relationship Id="r{n}" Type="x/worksheet" Target="{n}.xml"/>' for n in numbers)
        + '<Relationship Id="t" Type="x/sharedStrings" Target="texts.xml"/></Relationships>',
        "xl/texts.xml": "<sst>" + "".join(f"<si><t>{text}</t></si>" for text in texts) + "</sst>",
        **{f"xl/{n}.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
           for n, rows in enumerate(sheets)}}, method)


def health(inner):
    return f"<HealthData>{RECORD}{inner}</HealthData>"


def padded_csv(size):
    """Two points, with blank lines between them."""
    return b"time,v\n1,1\n".ljust(size - len(b"2,1\n"), b"\n") + b"2,1\n"


def gzip_of_size(content, size):
    """The file's name, in its header, takes up the room that is left."""
    packed = gzip.compress(content)
    name = b"n" * (size - len(packed) - 1) + b"\0"
    return packed[:3] + b"\x08" + packed[4:10] + name + packed[10:]


class Heavy(capped.TestCase):
    def accepts(self, points, content, *flags):
        self.user.run("import", "most", self.write("most", content), *flags)
        self.assertEqual(self.count("most*"), points)
        self.user.run("delete", "most*", "--all", "--yes")

    def refuses(self, words, content, *flags):
        self.refused(words, "import", "past", self.write("past", content), *flags)
        self.assertEqual(self.user.streams("past*"), [])

    def test_the_columns_of_a_table(self):
        """A stream holds only half of them, so the others have text, which is skipped."""
        def cells(count):
            return {"time": 1, **{f"c{n}": 1 if n < 4096 else "x" for n in range(count - 1)}}

        for name, make in [
            ("CSV", lambda row: f"{','.join(row)}\n{','.join(map(str, row.values()))}\n"),
            ("JSON", lambda row: json.dumps([row])),
            ("workbook", lambda row: workbook([row_of(*row) + row_of(*row.values())])),
        ]:
            with self.subTest(name):
                self.accepts(4096, make(cells(8192)), *S)
                self.refuses("8192 (columns|keys|cells)", make(cells(8193)), *S)

    def test_expansion(self):
        size = 128 * KIB
        most = FREE_EXPANSION_BYTES + 250 * size
        self.accepts(2, gzip_of_size(padded_csv(most), size), *S)
        self.refuses("250 times", gzip_of_size(padded_csv(most + 1), size), *S)

    def test_expansion_counts_all_layers_together(self):
        size = 128 * KIB
        half = (FREE_EXPANSION_BYTES + 250 * size) // 2
        most, past = (zip_of({"a.csv": padded_csv(half + more)}) for more in (-KIB, KIB))
        self.accepts(2, gzip_of_size(most, size), *S)
        self.refuses("250 times", gzip_of_size(past, size), *S)

    def test_the_members_of_a_zip(self):
        members = {f"{n}.csv": f"time,v\n{n + 1},1\n" for n in range(100000)}
        self.accepts(100000, zip_of(members), *S)
        self.refuses("100000 members", zip_of({**members, "more.csv": "time,v\n0,1\n"}), *S)

    def test_a_zip_or_a_workbook_in_a_zip(self):
        for inner in (zip_of({"a.csv": "time,v\n1,1\n"}), workbook([sheet_of(1)])):
            self.accepts(1, zip_of({"a": inner}), *S)
            self.refuses("within 2 zips", zip_of({"a": zip_of({"b": inner})}), *S)

    def test_bombs_in_a_zip(self):
        deflated = zipfile.ZIP_DEFLATED
        inner = zip_of({"a.csv": padded_csv(32 * MIB)}, deflated)
        deep = inner
        for _ in range(200):
            deep = zip_of({"a.zip": deep})
        for name, words, content in [
            ("long member", "250 times", zip_of({"a.csv": padded_csv(256 * MIB)}, deflated)),
            ("many zips", "250 times", zip_of({f"{n}.zip": inner for n in range(1000)}, deflated)),
            ("many gzips", "250 times", zip_of(
                {"a.csv.gz": gzip.compress(padded_csv(MIB)) * 20000}, deflated)),
            ("deep", "within 2 zips", deep),
            ("long name", "1024 bytes", zip_of({"n" * 65535: "time,v\n1,1\n"})),
        ]:
            with self.subTest(name):
                self.refuses(words, content, *S, "--member", "*")

    def test_the_sheets_of_a_workbook(self):
        sheets = [sheet_of(n + 1) for n in range(4097)]
        self.accepts(4096, workbook(sheets[:-1]), *S)
        self.refuses("4096 sheets", workbook(sheets), *S)

    @within(client=256)
    def test_the_texts_of_a_workbook(self):
        def book(more):
            """Each text counts with 4 more bytes. The last one names the column."""
            texts = [f"{n}".ljust(KIB - 4, "x") for n in range(96 * KIB - 1)]
            texts += ["x" * (KIB - 4 - 5 + more), "v"]
            return workbook(['<row><c t="inlineStr"><is><t>time</t></is></c>'
                             f'<c t="s"><v>{len(texts) - 1}</v></c></row>{row_of(1, 1)}'], texts)

        self.accepts(1, book(0), *S)
        self.refuses("96 MiB of distinct texts", book(1), *S)

    def test_bombs_in_a_workbook(self):
        shared = '<c t="s"><v>0</v></c>'
        far = "".join(f'<row><c r="XFD{n}"><v>1</v></c></row>' for n in range(1, 100000))
        for name, words, rows in [
            ("one text in many rows", "250 times", f"<row>{shared}</row>" * 20000),
            ("one text in many cells", "row is longer", f"<row>{shared * 16000}</row>"),
            ("far row", "past 16777216", '<row r="4000000000"><c><v>1</v></c></row>'),
            ("far column", "past column", '<row><c r="ZZZZZZZZZZZZZZ1"><v>1</v></c></row>'),
            ("far cells", "250 times|8192", far),
            ("deep", "64 deep", "<a>" * 1000000),
        ]:
            with self.subTest(name):
                self.refuses(words, workbook([rows], ["x" * MIB], zipfile.ZIP_DEFLATED), *S)

    def test_the_levels_of_xml(self):
        self.accepts(1, health("<a>" * 63 + "</a>" * 63))
        self.refuses("64 deep", health("<a>" * 64 + "</a>" * 64))

    def test_the_bytes_of_a_tag(self):
        def tag(size):
            return health('<a b="'.ljust(size - len('"/>'), "x") + '"/>')

        self.refuses("48 MiB", tag(48 * MIB + 1))
        self.accepts(1, tag(15 * MIB))

    def test_bombs_in_xml(self):
        laughs = '<!DOCTYPE a [<!ENTITY e0 "ha">' + "".join(
            f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12)) + "]>"
        for name, words, content in [
            ("deep", "64 deep", health("<a>" * 10 * MIB)),
            ("names", "48 MiB", health("".join(f"<a{n:030}/>" for n in range(2 * MIB)))),
            ("attributes", "48 MiB",
             health("<a" + "".join(f' b{n}=""' for n in range(2 * MIB)) + "/>")),
            ("comment", "48 MiB", health("<!--" + "x" * 64 * MIB)),
            ("text", "text is longer", FEED + "x" * 64 * MIB),
            ("Apple's entities", "undefined entity", laughs + health('<a b="&e12;"/>')),
            ("entities", "document type", laughs + FEED + "&e12;</feed>"),
        ]:
            with self.subTest(name):
                self.refuses(words, content)

    def test_the_levels_of_json(self):
        def nested(levels):
            return '{"time":1,' + '"a":{' * (levels - 1) + '"v":1' + "}" * levels

        self.accepts(1, nested(64), *S)
        self.refuses("64 deep", nested(65), *S)

    def test_the_bytes_of_a_json_value(self):
        def noted(size):
            """The value counts with its quotes, and lies outside the records."""
            return json.dumps({"note": "x" * (size - 2), "rows": [{"time": 1, "v": 1}]})

        self.accepts(1, noted(16 * MIB), *S)
        self.refuses(f"longer than {16 * MIB} bytes", noted(17 * MIB), *S)

    @within(client=256)
    def test_an_array_for_each_column(self):
        def columns(rows):
            """Each value counts with 2 more bytes, so a row takes 64."""
            times = ",".join(map(str, range(10**9, 10**9 + rows)))
            return f'{{"time":[{times}],"v":[{names("1." + "0" * 48, rows)}]}}'

        self.accepts(MIB, columns(MIB), *S)
        self.refuses("64 MiB", columns(MIB + 1), *S)

    def test_bombs_in_json(self):
        for name, words, content in [
            ("arrays", "64 deep", "[" * 32 * MIB),
            ("objects", "64 deep", '{"a":' * 8 * MIB),
            ("string", "longer than", '{"a":"' + "x" * 64 * MIB),
            ("number", "longer than", '{"a":' + "1" * 64 * MIB),
            ("key", "4096 bytes", '{"' + "k" * 15 * MIB + '":1}'),
            ("keys", "8192 keys", "".join(f'{{"time":{n},"k{n}":1}}\n' for n in range(MIB))),
            ("keys of arrays", "8192 keys", "{" + names('"k{}":[[1,1]]', MIB) + "}"),
        ]:
            with self.subTest(name):
                self.refuses(words, content, *S, "--format", "json")


if __name__ == "__main__":
    harness.main()
