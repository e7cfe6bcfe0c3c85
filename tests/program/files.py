"""import, export and backup. tables.py and dumps.py have more on those formats."""
import json
import shutil

from harness import PROGRAM, ProgramTest

IMPORT = (PROGRAM, "import", "--dbpath", "store", "-c", "c")
EXPORT = (PROGRAM, "export", "--dbpath", "store", "-c", "c")
TABLE = ("--type", "csv", "--headerline")
EVERY_TYPE = """db.c.insertOne({_id: ObjectId(), int: NumberInt(1), long: NumberLong(1), double: 1, tiny: 5e-324,
    decimal: NumberDecimal('1.10'), date: new Date(-1), text: 'a"\\n😀', binary: BinData(4, 'AAAAAAAAAAAAAAAAAAAAAA=='),
    nan: NaN, regex: /a/i, time: Timestamp(1, 2), least: MinKey, list: [null, {a: []}]})"""
# A document that has expired, a view on a view that are both behind, and enough to make a table.
AGED = """db.c.insertMany(Array.from({length: 3000}, (_, n) => ({_id: n, text: hex_md5('' + n).repeat(4)})));
    db.c.createIndex({text: 1});
    db.system.js.insertOne({_id: 'twice', value: n => 2 * n});
    db.createMapReduceView('halves', 'c', d => emit(d._id % 2, twice(1)), (key, all) => Array.sum(all));
    db.createMapReduceView('total', 'halves', d => emit(0, d.value), (key, all) => Array.sum(all));
    db.c.createIndex({at: 1}, {expireAfterSeconds: 1});
    db.c.insertOne({_id: 3000, at: new Date(0)})"""
READ_IN_EVERY_WAY = """
docfold export --dbpath $store -c c --sort '{text: -1}' | wc -l
docfold export --dbpath $store -c total
docfold dump --dbpath $store $store.dump
docfold backup --dbpath $store $store.copy
docfold export --dbpath $store.copy -c total
docfold check --dbpath $store >&2"""
READ = '3001\n{"_id":0.0,"value":6002.0}\n{"_id":0.0,"value":6002.0}\n'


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

    def test_other_encodings_need_a_byte_order_mark_or_their_flag(self) -> None:
        self.assertEqual(self.imported("_id\nZoë\n".encode("utf-16"), *TABLE), [{"_id": "Zoë"}])
        for encoding in ("cp1252", "utf-16le"):
            content = "_id\nZoë\n".encode(encoding)
            self.assertIn("--encoding", self.complaint(*IMPORT, *TABLE, stdin=content))
            self.assertEqual(self.imported(content, *TABLE, "--encoding", encoding), [{"_id": "Zoë"}])

    def test_json_as_tools_print_it(self) -> None:
        def binary(base64: str, subtype: str) -> object:
            return {"$binary": {"base64": base64, "subType": subtype}}

        uuid = "00112233-4455-6677-8899-aabbccddeeff"
        spellings = {
            "Long('7')": {"$numberLong": "7"}, "new Double('2')": {"$numberDouble": "2.0"}, "MinKey()": {"$minKey": 1},
            "Timestamp({ t: 1, i: 2 })": {"$timestamp": {"t": 1, "i": 2}}, "BSONSymbol('s')": {"$symbol": "s"},
            "Binary(Buffer.from('6869', 'hex'), 128)": binary("aGk=", "80"), "`a'\"}` + '\\x41'": "a'\"}A",
            "BSONRegExp('a b', 'x')": {"$regularExpression": {"pattern": "a b", "options": "x"}},
            "Binary.fromInt8Array(new Int8Array([1, -1]))": binary("AwAB/w==", "09"),
            f"JUUID('{uuid}')": binary("d2ZVRDMiEQD/7t3Mu6qZiA==", "03"),
            f"CSUUID('{uuid}')": binary("MyIRAFVEd2aImaq7zN3u/w==", "03"),
            "function () { return 1; }": {"$code": "function () { return 1; }"}}
        pages = "".join(f"/* {n} */\n[\n  {{ _id: {n}, v: {written} }}\n]\n" for n, written in enumerate(spellings))
        self.output(*IMPORT, stdin=pages.encode())
        exported = self.output(*EXPORT, "--jsonFormat", "canonical").splitlines()
        self.assertEqual([json.loads(line)["v"] for line in exported], list(spellings.values()))
        for text, cause in (("[{a: [1, ... 5 more items]}]", "left out"), ("{a: [Object]}", "left out"),
                            ('[{a: 1}]\nType "it" for more', "only some"), ("```json\n{}\n```", "Markdown")):
            self.assertIn(cause, self.complaint(*IMPORT, stdin=text.encode()))

    def test_compressed_files_and_their_damage(self) -> None:
        text = "".join(f'{{"_id": {number}}}\n' for number in range(100_000)).encode()
        for program in ("gzip", "zstd", "xz", "bzip2"):
            with self.subTest(program):
                packed = b"".join(self.attempt([program, "-1"], half).stdout for half in (text[:999], text[999:]))
                self.output(*IMPORT, "--drop", stdin=packed)
                bad_checksum = packed[:-3] + bytes([packed[-3] ^ 1]) + packed[-2:]
                for damaged in (packed[:len(packed) // 2], packed[:-2], bad_checksum):
                    self.assertIn("damaged or cut short", self.complaint(*IMPORT, "--drop", stdin=damaged))
                self.assertEqual(self.evaluate("db.c.count()"), "100000")

    def test_a_folder_is_imported_whole_or_not_at_all(self) -> None:
        self.output("bash", "-e", "-c", """mkdir -p logs/old; echo notes > logs/README; echo x > logs/.hidden
            echo '{"n": 10}' | gzip > logs/app.json.10.gz; echo '{"n": 9}' > logs/app.json.9
            printf 'n\\n11\\n' | xz > logs/old/more.CSV.xz; echo '{"n": }' > logs/z.jsonl""")
        command = (PROGRAM, "import", "--dbpath", "store", "logs/")
        self.assertRegex(self.complaint(*command), "(?s)left out logs/README.*logs/z.jsonl, line 1")
        (self.folder / "logs/z.jsonl").write_text("")
        self.output(*command)
        self.assertEqual(self.evaluate("db.logs.find().map(log => log.n).join()"), "9,10,11")

    def test_scripts_import_and_export(self) -> None:
        (self.folder / "in.csv").write_text("_id,at\n" + "".join(f"{n},17/03/2021\n" for n in range(300)))
        self.assertEqual(self.evaluate("""
            printjsononeline(db.c.import('*.csv', {dates: ['at']}));
            const started = db.c.aggregate([{$project: {_id: 1}}]);
            started.next();
            const job = db.c.mapReduce(d => emit(0, 1), (key, ones) => ones.length, {out: {inline: 1}});
            print(db.c.find().limit(1).export('a.json').exported, started.export('b.csv').exported,
                  job.export('c.csv').exported, [1, 2.5].export('d.json').exported);
            for (const name of ['a.json', 'c.csv', 'd.json']) print(cat(name).trim());
            assert.throws(() => db.c.import('in.csv', {header: true})).message""").splitlines(), [
            '{  "imported" : 300,  "files" : 1,  "columns" : {  "_id" : "integer",  "at" : "date" } }', "1 299 1 2",
            '{"_id":0,"at":{"$date":"2021-03-17T00:00:00Z"}}', "_id,value", "0,300", '{"value":1}', '{"value":2.5}',
            "import does not support the option 'header'"])
        self.assertEqual((self.folder / "b.csv").read_text().split(), ["_id", *map(str, range(1, 300))])

    def test_only_a_command_that_writes_creates_a_store(self) -> None:
        for command in (["export", "-c", "c"], ["dump"], ["backup", "copy"], ["check"]):
            self.assertIn("no store", self.complaint(PROGRAM, *command, "--dbpath", "typo"))
        for name in ("import", "restore"):
            self.assertIn("missing", self.complaint(PROGRAM, name, "--dbpath", "typo", "missing"))
        self.assertEqual(self.contents("."), {})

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

    def test_reading_changes_nothing(self) -> None:
        self.evaluate(AGED)
        shutil.copytree(self.folder / "store", self.folder / "unmarked")
        (self.folder / "unmarked/docfold.lock").unlink()
        (self.folder / "scratch").mkdir()
        self.environment["TMPDIR"] = str(self.folder / "scratch")
        for store in ("store", "unmarked"):
            before = self.contents(store)
            self.assertEqual(self.output("bash", "-e", "-c", f"store={store}{READ_IN_EVERY_WAY}"), READ)
            self.assertTrue(self.contents(store) == before)
        self.assertEqual(self.contents("scratch"), {})

    def test_reading_works_on_read_only_media(self) -> None:
        self.evaluate(AGED)
        mount = "mkdir media && mount --bind store media && mount -o remount,bind,ro media"
        self.assertEqual(self.with_own_mounts(f"{mount}; store=media{READ_IN_EVERY_WAY}"), READ)

    def test_what_is_created_is_private_whatever_the_umask(self) -> None:
        self.environment["AGED"] = AGED
        self.output("bash", "-e", "-c", """umask 0; mkdir empty
            for store in empty new/store; do docfold --dbpath $store --eval "$AGED"; done
            docfold dump --dbpath empty dumps/first
            docfold restore --dbpath restored dumps/first
            docfold backup --dbpath empty backups/first
            docfold export --dbpath empty -c c --out c.json""")
        self.assertTrue(list((self.folder / "backups/first").glob("*.sst")))
        self.assertEqual(self.open_to_others("."), [])

    def test_what_its_owner_has_shared_stays_shared(self) -> None:
        self.evaluate("db.first.insertOne({})")
        (self.folder / "c.json").touch()
        self.output("chmod", "-R", "g=rX,o=", "store", "c.json")
        self.evaluate(AGED)
        self.output(*EXPORT, "--out", "c.json")
        self.assertEqual({path.stat().st_mode & 0o777 for path in self.contents(".") if path.is_file()}, {0o640})

    def test_an_import_that_cannot_report_has_still_succeeded(self) -> None:
        self.output("bash", "-c", "echo '{\"_id\": 1}' | docfold import --dbpath store -c c 2>/dev/full")
        self.assertEqual(self.documents(), [{"_id": 1}])
