"""import, export, dump, restore and backup."""
import json

from harness import PROGRAM, ProgramTest

IMPORT = (PROGRAM, "import", "--dbpath", "store", "-c", "c")
EXPORT = (PROGRAM, "export", "--dbpath", "store", "-c", "c")
TABLE = ("--type", "csv", "--headerline")
EVERY_TYPE = """db.c.insertOne({_id: ObjectId(), int: NumberInt(1), long: NumberLong(1), double: 1, tiny: 5e-324,
    decimal: NumberDecimal('1.10'), date: new Date(-1), text: 'a"\\n😀', binary: BinData(4, 'AAAAAAAAAAAAAAAAAAAAAA=='),
    nan: NaN, regex: /a/i, time: Timestamp(1, 2), least: MinKey, list: [null, {a: []}]})"""


class Files(ProgramTest):
    def imported(self, content: bytes, *flags: str) -> list[object]:
        self.output(*IMPORT, "--drop", *flags, stdin=content)
        return self.documents()

    def documents(self) -> list[object]:
        return [json.loads(line) for line in self.output(*EXPORT, "--jsonFormat", "relaxed").splitlines()]

    def test_every_layout_of_json_reads_alike(self) -> None:
        expected = [{"_id": 1, "at": {"$date": "1970-01-01T00:00:01Z"}}, {"_id": 2, "s": "é}"}]
        lines = "".join(json.dumps(document, ensure_ascii=False) + "\n" for document in expected)
        for text in (lines, lines.strip(), "\ufeff" + lines.replace("\n", "\r\n\r\n"), json.dumps(expected, indent=2),
                     "".join(json.dumps(document, indent=2) for document in expected),
                     '{"_id": 1, "at": {"$date": 1000}} {"_id": {"$numberInt": "2"}, "s": "é}"}',
                     "{_id: NumberLong(1), at: ISODate('1970-01-01T00:00:01Z')}\n{_id: 2, s: 'é}'}"):
            with self.subTest(text):
                self.assertEqual(self.imported(text.encode()), expected)

    def test_a_file_of_many_chunks_keeps_every_record_and_its_line_numbers(self) -> None:
        lines = [json.dumps({"_id": i * 7919 % 100_000, "text": "x" * 80}) for i in range(100_000)]
        self.output(*IMPORT, stdin="\n".join(lines).encode())
        self.assertEqual(self.evaluate("print(db.c.count(), db.c.find().itcount())"), "100000 100000")
        lines[90_000] = '{"a": }'
        self.assertIn("line 90001, column 7", self.complaint(*IMPORT, "--drop", stdin="\n".join(lines).encode()))

    def test_tables_as_spreadsheets_save_them(self) -> None:
        expected = [{"_id": 1, "zip": "01234", "card": "12345678901234567890", "note": 'a,"b"\nc', "price": 2.5}]
        clean = '_id,zip,card,note,price\n1,01234,12345678901234567890,"a,""b""\nc",2.5\n'
        european = '\ufeff_id;zip;card;note;price\r\n;;;;\r\n\r\n1;01234;12345678901234567890;"a,""b""\nc";2,5\r\n'
        self.assertEqual(self.imported(clean.encode(), *TABLE), expected)
        self.assertEqual(self.imported(european.encode(), *TABLE, "--decimal", ","), expected)
        self.assertIn("--decimal", self.complaint(*IMPORT, *TABLE, stdin=b"a;b\n1;1,234\n"))
        self.assertEqual(self.imported(b"1\tx\n", "--type", "tsv", "--fields", "_id,a.b"),
                         [{"_id": 1, "a": {"b": "x"}}])

    def test_other_encodings_need_their_flag(self) -> None:
        for encoding in ("cp1252", "utf-16"):
            content = "_id\nZoë\n".encode(encoding)
            self.assertIn("--encoding", self.complaint(*IMPORT, *TABLE, stdin=content))
            self.assertEqual(self.imported(content, *TABLE, "--encoding", encoding), [{"_id": "Zoë"}])

    def test_a_bad_record_changes_nothing(self) -> None:
        self.imported(b'{"_id": 1}')
        self.assertIn("line 2, column", self.complaint(*IMPORT, "--drop", stdin=b'{"_id": 2}\n{"_id": 3,,}\n'))
        self.assertIn("duplicate", self.complaint(*IMPORT, stdin=b'{"_id": 2}\n{"_id": 1}\n'))
        self.assertIn("line 3", self.complaint(*IMPORT, *TABLE, stdin=b"a,b\n1,2\n1,2,3\n"))
        self.assertEqual(self.documents(), [{"_id": 1}])
        self.assertEqual(self.imported(b'{"_id": 2}\n{"_id": 3,,}\n{"_id": 4}', "--skipErrors"),
                         [{"_id": 2}, {"_id": 4}])

    def test_modes(self) -> None:
        for mode, expected in (("upsert", [{"_id": 1, "k": 5, "b": 2}]),
                               ("merge", [{"_id": 1, "k": 5, "a": 1, "b": 2}]), ("delete", [])):
            self.imported(b'{"_id": 1, "k": 5, "a": 1}')
            self.output(*IMPORT, "--mode", mode, "--upsertFields", "k", stdin=b'{"k": 5, "b": 2}')
            self.assertEqual(self.documents(), expected)

    def test_json_export_loses_nothing(self) -> None:
        self.evaluate(EVERY_TYPE)
        self.output(PROGRAM, "import", "--dbpath", "copy", "-c", "c", stdin=self.output(*EXPORT).encode())
        for store in ("store", "copy"):
            self.output(PROGRAM, "dump", "--dbpath", store, f"{store}.dump")
        self.assertEqual(*((self.folder / f"{store}.dump/test/c.bson").read_bytes() for store in ("store", "copy")))

    def test_csv_export_keeps_formulas_as_text(self) -> None:
        self.evaluate("db.c.insertOne({_id: 1, a: '=1+1', b: -2, c: 'x,\"y\"'})")
        self.assertEqual(self.output(*EXPORT, "--type", "csv", "--fields", "a,b,c").splitlines(),
                         ["a,b,c", '\'=1+1,-2,"x,""y"""'])

    def test_a_view_follows_an_import_and_survives_dump_and_backup(self) -> None:
        self.evaluate("""db.system.js.insertOne({_id: 'twice', value: n => 2 * n});
                         db.createMapReduceView('a', 'c', d => emit(0, twice(d.n)), (key, all) => Array.sum(all))""")
        for _ in range(2):
            self.output(PROGRAM, "import", "--dbpath", "store", "-c", "c", stdin=b'{"n": 1}')
            exported = self.output(PROGRAM, "export", "--dbpath", "store", "-c", "a")
        self.assertEqual(exported, '{"_id":0.0,"value":4.0}\n')
        self.assertIn("is a view", self.complaint(PROGRAM, "import", "--dbpath", "store", "-c", "a", "--drop"))
        self.output(PROGRAM, "dump", "--dbpath", "store", "dump")
        for _ in range(2):
            self.output(PROGRAM, "restore", "--dbpath", "restored", "--drop", "dump")
        self.output(PROGRAM, "backup", "--dbpath", "store", "backup")
        for copy in ("restored", "backup"):
            self.assertEqual(self.evaluate("db.c.insertOne({n: 3}); db.a.findOne().value", copy), "10")

    def test_dump_and_backup_carry_documents_and_indexes(self) -> None:
        self.evaluate(EVERY_TYPE + "; db.c.createIndex({int: -1}, {unique: true})")
        self.output(PROGRAM, "dump", "--dbpath", "store", "dump")
        self.output(PROGRAM, "restore", "--dbpath", "restored", "dump")
        self.output(PROGRAM, "backup", "--dbpath", "store", "backup")
        listing = "printjson([db.c.findOne(), db.c.getIndexes()])"
        self.assertIn("int_-1", self.evaluate(listing))
        for copy in ("restored", "backup"):
            self.assertEqual(self.evaluate(listing, copy), self.evaluate(listing))
