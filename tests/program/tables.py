"""CSV and TSV as people save them."""
import json

from harness import PROGRAM, ProgramTest

IMPORT = (PROGRAM, "import", "--dbpath", "store", "-c", "c", "--drop")


class Tables(ProgramTest):
    def rows(self, text: str, *flags: str, kind: str = "csv") -> list[dict[str, object]]:
        """The documents, without an _id that the import made up."""
        self.output(*IMPORT, "--type", kind, *flags, stdin=text.encode())
        exported = self.output(PROGRAM, "export", "--dbpath", "store", "-c", "c", "--jsonFormat", "relaxed")
        return [{name: value for name, value in json.loads(line).items() if name != "_id"}
                for line in exported.split("\n") if line]

    def column(self, name: str, cells: list[str], *flags: str, delimiter: str = ",") -> list[object]:
        lines = [f'{number}{delimiter}"{cell}"\n' for number, cell in enumerate(cells)]
        return [row[name] for row in self.rows(f"n{delimiter}{name}\n" + "".join(lines), *flags)]

    def refusal(self, text: str, *flags: str, kind: str = "csv") -> str:
        return self.complaint(*IMPORT, "--type", kind, *flags, stdin=text.encode())

    def test_amounts_are_numbers(self) -> None:
        spellings = {"1,234.50": 1234.5, " 7 ": 7, "0012.50": 12.5, "+3": 3, "-1.5E+03": -1500, "1e3": 1000, "": None,
                     "(12.25)": -12.25, "12.25-": -12.25, "\u22124": -4, "12,34,567.5": 1234567.5, "$-5": -5, ".5": 0.5,
                     "1'000": 1000, "2.25000000000000000000": 2.25, "9007199254740993": 9007199254740993}
        self.assertEqual(self.column("x", list(spellings)), list(spellings.values()))
        self.assertEqual(self.column("x", ["1.234,50", "2,5", "1\u00a0000", "1.234", "3 €"], delimiter=";"),
                         [1234.5, 2.5, 1000, 1234, 3])
        self.assertEqual(self.column("x", ["1,234", "5"]), [1234, 5])

    def test_codes_stay_text_throughout(self) -> None:
        for name, cells in (("x", ["10115", "01234", ""]), ("x", ["+4930123456", "5551234"]),
                            ("x", ["12345678901234567890", "42"]), ("zip_code", ["10115", "80331", "SW1A 1AA"]),
                            ("tweetId", ["1234567890123456789"]), ("x", ["192.168.100.101", "10.100.100.100"]),
                            ("x", ["$5", "€6"]), ("x", ["1", "a", "b"]), ("x", ["12E3", "45E6"])):
            with self.subTest(cells):
                self.assertEqual(self.column(name, cells), cells)

    def test_a_column_in_doubt_names_its_cell_and_flag(self) -> None:
        doubts: list[tuple[str, str, list[str], list[object]]] = [
            ("n,x\n1,1.5\n2,n/a\n3,2\n", "line 3, column 3", ["--null", "n/a"], [1.5, None, 2]),
            ("n,x\n1,1.5\n2,about 2\n3,2\n", "line 3, column 3", ["--text", "x"], ["1.5", "about 2", "2"]),
            ("n,x\n1,1.5\n2,007\n", "line 3, column 3", ["--numbers", "x"], [1.5, 7]),
            ("n;x\n1;1.234\n", "line 2, column 3", ["--decimal", ","], [1234]),
            ('n,x\n1,"1,5"\n2,3\n', "line 2, column 3", ["--decimal", ","], [1.5, 3])]
        for text, place, flags, expected in doubts:
            with self.subTest(text):
                self.assertRegex(self.refusal(text), f"{place}.*{flags[0]}")
                self.assertEqual([row["x"] for row in self.rows(text, *flags)], expected)
        self.assertIn("--decimal", self.refusal("n;x\n1;1.234\n", "--skipErrors"))
        self.assertIn("no such column", self.refusal("n,x\n1,2\n", "--text", "y"))

    def test_the_last_cell_of_the_last_file_decides_for_all(self) -> None:
        (self.folder / "a.csv").write_text("code\n" + "12345\n" * 200_000)
        (self.folder / "b.csv").write_text("code\n" + "12345\n" * 200_000 + "01234\n")
        self.output(*IMPORT, "a.csv", "b.csv")
        self.assertEqual(self.evaluate("db.c.count({code: {$type: 'string'}})"), "400001")

    def test_titles_are_no_rows(self) -> None:
        table = "name,age\nAda,36\nBo,7\n"
        for title in ("", "Members\n", "Members,\n,\n", "Members, March\n\n", "# From: a, b, c\n# To: d\n",
                      "Account:,12,x\nPeriod:,March\n\n", "sep=,\n"):
            with self.subTest(title):
                self.assertEqual(self.rows(title + table), [{"name": "Ada", "age": 36}, {"name": "Bo", "age": 7}])
        self.assertEqual(self.rows("Sales, by year\nland;2019;2020\nPeru;1;2\n"),
                         [{"land": "Peru", "2019": 1, "2020": 2}])
        self.assertEqual(len(self.rows("a,b\nc,d\n" + table, "--skipRows", "2")), 2)
        self.assertEqual(len(self.rows(table + table)), 4)

    def test_no_row_is_taken_for_a_header(self) -> None:
        self.assertIn("no column name", self.refusal("name\nSmith, Ann\nDoe, Jo\n"))
        self.assertIn("no column name", self.refusal("name,city\nAda,London,UK\nBo,Paris,FR\n"))
        self.assertIn("--fields", self.refusal("Ada,36\nBo,7\n"))

    def test_unnamed_columns_and_arrays(self) -> None:
        self.assertEqual(self.rows(",a,,b,\n0,x,,y,\n"), [{"column1": 0, "a": "x", "b": "y"}])
        self.assertEqual(self.rows("t[1],t[0],items[0].n,items[1].n,kg[1],t\nb,a,1,,5,\n,,1.5,2,6,[]\n"),
                         [{"t": ["a", "b"], "items": [{"n": 1}], "kg[1]": 5},
                          {"t": [], "items": [{"n": 1.5}, {"n": 2}], "kg[1]": 6}])
        self.assertEqual(self.rows("t.0,t.1\na,b\n", "--useArrayIndexFields"), [{"t": ["a", "b"]}])
        self.assertIn("clashes", self.refusal("a,a\nx,y\n"))

    def test_tsv_with_and_without_quoting(self) -> None:
        for body, expected in (('1\t"Hi"\n2\t5" nail\n', ['"Hi"', '5" nail']), ('1\t"a\n2\tb"\n', ['"a', 'b"']),
                               ('1\t"a ""b"""\n2\t"c,d"\n', ['a "b"', "c,d"]), ('1\t"a\nb"\n2\tc\n', ["a\nb", "c"])):
            with self.subTest(body):
                self.assertEqual([row["x"] for row in self.rows("n\tx\n" + body, kind="tsv")], expected)
        self.assertEqual(self.rows('"n"\t"x"\n1\t"a"\n', kind="tsv"), [{"n": 1, "x": "a"}])
        self.assertEqual(self.rows("x\na, b\nc, d\n", kind="tsv"), [{"x": "a, b"}, {"x": "c, d"}])
        self.assertEqual(self.rows("n;x\n1; a \n", kind="tsv"), [{"n": 1, "x": "a"}])
        ragged = 'n\tx\ty\n1\t"a\n2\tb"\n'
        self.assertIn("--quoting", self.refusal(ragged, kind="tsv"))
        self.assertEqual(len(self.rows(ragged, "--quoting", "none", kind="tsv")), 2)

    def test_typed_headers(self) -> None:
        moment = {"$date": "2021-03-07T14:05:09Z"}
        binary = {"$binary": {"base64": "aGk=", "subType": "00"}}
        for kind, cell, expected in (
                ("date(2006-01-02 15:04:05)", "2021-03-07 14:05:09", moment), ("int32()", "", None),
                ("date_go(Jan _2 2006 3:04:05PM MST)", "Mar  7 2021 9:05:09AM EST", moment),
                ("date_go(20060102T150405.000Z07:00)", "20210307T150509.000+01:00", moment),
                ("date_ms(d/M/yy H:mm:ss)", "7/3/21 14:05:09", moment), ("boolean()", "TRUE", True),
                ("date_oracle(DD-Mon-YYYY HH24:MI:SS)", "07-MAR-2021 14:05:09", moment),
                ("binary(hex)", "6869", binary),
                ("binary(base32)", "NBUQ====", binary), ("binary(base64)", "aGk=", binary), ("string()", "1", "1"),
                ("decimal()", "1.10", {"$numberDecimal": "1.10"}), ("auto()", "2", 2)):
            with self.subTest(kind):
                self.assertEqual(self.rows(f"n.int32(),x.{kind}\n1,{cell}\n", "--columnsHaveTypes")[0]["x"], expected)
        bad = "n.int32(),x.date(2006-01-02)\n1,2021-02-30\n"
        self.assertIn("line 2, column 3", self.refusal(bad, "--columnsHaveTypes"))
        graces: dict[str, object] = {"skipRow": [], "skipField": [{"n": 1}], "autoCast": [{"n": 1, "x": "2021-02-30"}]}
        for grace, kept in graces.items():
            self.assertEqual(self.rows(bad, "--columnsHaveTypes", "--parseGrace", grace), kept)

    def test_dates_in_any_spelling(self) -> None:
        day = {"$date": "2021-03-07T00:00:00Z"}
        for cells in (["07/03/2021", "17/03/2021"], ["3/7/21", "3/17/21"], ["7.3.2021", "31.1.2021"], ["2021/03/07"],
                      ["March 7th, 2021"], ["07-Mar-21"], ["[07/Mar/2021:01:00:00 +0100]"], ["20210307"], ["44262"],
                      ["1615075200"], ["1615075200000"], ["2021-03-07 00:00:00,000"],
                      ["Sun, 07 Mar 2021 00:00:00 GMT"]):
            with self.subTest(cells):
                dates = self.column("x", [*cells, ""], "--dates", "x")
                self.assertEqual((dates[0], dates[-1]), (day, None))
        self.assertRegex(self.refusal("x\n07/03/2021\n", "--dates", "x"), "line 2.*--dateOrder")
        self.assertEqual(self.column("x", ["07/03/2021"], "--dates", "x", "--dateOrder", "dmy"), [day])
        self.assertIn("line 3", self.refusal("x\n17/03/2021\n03/17/2021\n", "--dates", "x"))
        self.assertIn("no record has", self.refusal("x\n1\n", "--dates", "y"))
        self.assertEqual(self.rows('{"a": [{"at": "7 Mar 2021"}]}', "--dates", "a.at", kind="json"),
                         [{"a": [{"at": day}]}])

    def test_export_finds_its_columns(self) -> None:
        self.evaluate("""db.c.insertMany([{_id: 1, 'No.': 7, a: {b: 1}, mixed: {x: 1}},
                                          {_id: 2, a: {c: [1, 'x']}, mixed: 2, z: 'a\\t"b"'}])""")
        export = (PROGRAM, "export", "--dbpath", "store", "-c", "c")
        self.assertEqual(self.output(*export, "--type", "csv").splitlines(),
                         ["_id,No.,a.b,a.c,mixed,z", '1,7,1,,"{""x"":1.0}",', '2,,,"[1.0,""x""]",2,"a\t""b"""'])
        self.assertEqual(self.output(*export, "--fields", "No.,a.b", "--limit", "1"),
                         '{"_id":1.0,"No.":7.0,"a":{"b":1.0}}\n')
        self.output(*export, "--fields", "_id,z", "--out", "c.tsv.gz")
        self.output(*IMPORT, "c.tsv.gz")
        self.assertEqual(self.evaluate("db.c.findOne({_id: 2}).z"), 'a\t"b"')
