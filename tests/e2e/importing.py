"""What the tests of import share."""

import io
import pathlib
import re
import shlex
import zipfile

import harness
from harness import cells

CASES = pathlib.Path(__file__).parent / "cases"


def zip_of(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def workbook(sheets, texts=(), settings=""):
    """Each sheet is rows of cells: a number, a text, None, or a cell's attributes and XML.

    Style 1 is a date, 2 a date and a time, 3 a time of day, and 4 a number with a unit.
    """
    def cell(reference, value):
        attributes, inner = (value if type(value) is tuple else
                             ('t="inlineStr"', f"<is><t>{value}</t></is>") if type(value) is str
                             else ("", f"<v>{value}</v>"))
        return "" if value is None else f'<c r="{reference}" {attributes}>{inner}</c>'

    def sheet(rows):
        return "<worksheet><sheetData>" + "".join(
            f'<row r="{number}">' + "".join(cell(f"{chr(65 + at)}{number}", value)
                                            for at, value in enumerate(row)) + "</row>"
            for number, row in enumerate(rows, 1) if row) + "</sheetData></worksheet>"

    links = [("t", "sharedStrings", "/xl/sharedStrings.xml"), ("s", "styles", "styles.xml"),
             *((f"r{at}", "worksheet", f"worksheets/{at}.xml") for at in range(len(sheets)))]
    return zip_of({
        "xl/workbook.xml": f'<workbook xmlns:r="r"><workbookPr {settings}/><sheets>' + "".join(
            f'<sheet name="{name}" r:id="r{at}"/>' for at, name in enumerate(sheets))
        + "</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": "<Relationships>" + "".join(
            f'<Relationship Id="{key}" Type="x/{kind}" Target="{target}"/>'
            for key, kind, target in links) + "</Relationships>",
        "xl/styles.xml": '<styleSheet><numFmts><numFmt numFmtId="164" formatCode="dd/mm/yy h:mm"/>'
        '<numFmt numFmtId="165" formatCode="[Red]0.0&quot; days&quot;"/></numFmts><cellStyleXfs>'
        '<xf numFmtId="14"/></cellStyleXfs><cellXfs>'
        + "".join(f'<xf numFmtId="{key}"/>' for key in (0, 14, 164, 20, 165))
        + "</cellXfs></styleSheet>",
        "xl/sharedStrings.xml": "<sst>" + "".join(f"<si>{text}</si>" for text in texts) + "</sst>",
        **{f"xl/worksheets/{at}.xml": sheet(rows) for at, rows in enumerate(sheets.values())}})


def styled(style, number):
    return f's="{style}"', f"<v>{number}</v>"


def advice(text, flag):
    """The first use of a flag that a message spells out, as arguments."""
    return shlex.split(re.search(rf"{flag} ('[^']*'|\S+)", text)[0].rstrip(",;"))


class TestCase(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.count, self.stream = 0, ""

    def bring(self, source, *flags, code=0):
        """Imports a path, bytes or text to a new `self.stream`, and returns the messages."""
        self.count += 1
        self.stream = f"s{self.count}x"
        path = source if isinstance(source, pathlib.Path) else self.write("input", source)
        return self.user.run("import", self.stream, path, *flags, code=code).stderr

    def points(self, *flags):
        """Those of the last import, each as "[REST OF THE NAME ]TIME COLUMN=VALUE..."."""
        return [" ".join(filter(None, [
            row.pop("stream").removeprefix(self.stream), row.pop("time").replace(":00Z", ""),
            *(f"{name}={value}" for name, value in row.items() if value)]))
            for row in self.user.export(self.stream + "*", *flags)]

    def totals(self, column):
        [row] = self.user.query(self.stream + "*", "--column", column, "--stats", "count,sum")
        return row["start"].replace(":00Z", ""), int(row["count"]), float(row["sum"])

    def units(self):
        return cells(self.user.rows("streams", self.stream + "*"), "units")
