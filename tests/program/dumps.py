"""Dumps in each form. clients.py tries them against MongoDB's own tools."""
import gzip
import json
import struct

from harness import PROGRAM, ProgramTest

RESTORE = (PROGRAM, "restore", "--dbpath", "copy")
LONG_NAME = "名" * 38
STORE = f"""db.c.insertMany(Array.from({{length: 3000}}, (_, n) => ({{_id: n, text: hex_md5('' + n).repeat(20)}})));
    db.c.createIndex({{text: 1}}, {{unique: true}});
    db.getCollection('{LONG_NAME}').insertOne({{_id: 1}});
    db.createCollection('empty');
    db.getSiblingDB('other').getCollection('a b+c/d').insertOne({{_id: 1}});
    db.createMapReduceView('halves', 'c', d => emit(d._id % 2, 1), (key, ones) => Array.sum(ones));
    db.c.deleteOne({{_id: 0}})"""
LISTING = """db.getMongo().getDBNames().map(name => db.getSiblingDB(name)).forEach(each => each.getCollectionInfos()
    .forEach(({name, type}) => print(each, name, type, hex_md5(tojson([each[name].find().toArray(),
                                                                        each[name].getIndexes()])))))"""
RULES = """
    db.createCollection('people', {collation: {locale: 'fr', strength: 2}, validator: {name: {$type: 'string'}}});
    db.people.insertMany([{_id: 'a', name: 'Zoé'}, {_id: 'b', name: 'Émile'}]);
    db.people.createIndex({name: 1}, {unique: true});
    db.people.createIndex({name: 'text'}, {collation: {locale: 'simple'}, weights: {name: 3}});
    db.createView('early', 'people', [{$sort: {name: 1}}, {$limit: 1}], {collation: {locale: 'fr', strength: 2}})"""
RULES_HOLD = """for (const [refused, code] of [[{name: 1}, 121], [{name: 'ZOÉ'}, 11000], [{_id: 'A', name: ''}, 11000]])
      assert.eq(assert.throws(() => db.people.insertOne(refused)).code, code);
    assert.eq([db.early.findOne()._id, db.people.findOne({$text: {$search: 'zoe'}})._id], ['b', 'a']);
    print('ok')"""
NAMES = "db.getMongo().getDBNames().flatMap(n => db.getSiblingDB(n).getCollectionNames().map(c => n + '.' + c)).join()"


def bson(document: dict[str, object]) -> bytes:
    fields = b""
    for name, value in document.items():
        if isinstance(value, dict):
            kind, payload = 3, bson(value)
        elif isinstance(value, str):
            kind, payload = 2, struct.pack("<i", len(value) + 1) + value.encode() + b"\0"
        else:
            kind, payload = 16, struct.pack("<i", value)
        fields += bytes([kind]) + name.encode() + b"\0" + payload
    return struct.pack("<i", len(fields) + 5) + fields + b"\0"


class Dumps(ProgramTest):
    def write_dump(self, metadata: object, stem: str = "boats") -> None:
        folder = self.folder / "dump/yard"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{stem}.bson").write_bytes(bson({"_id": 1, "name": "Tern"}))
        (folder / f"{stem}.metadata.json").write_text(metadata if isinstance(metadata, str) else json.dumps(metadata))

    def restored(self, *flags: str) -> str:
        """What the restore says."""
        finished = self.attempt([*RESTORE, "--drop", *flags])
        self.assertEqual(finished.returncode, 0, finished.stderr)
        return finished.stderr.decode()

    def indexes(self) -> str:
        return self.evaluate("db.getSiblingDB('yard').boats.getIndexes().map(index => index.name).join()", "copy")

    def test_every_form_comes_back_equal(self) -> None:
        self.evaluate(STORE)
        forms = (("plain", "plain"), ("--gzip packed", "packed"), ("--archive=one", "--archive=one"),
                 ("--archive=two --gzip", "two"), ("--archive --gzip > three", "--archive --gzip < three"))
        for number, (dump, restore) in enumerate(forms):
            self.output("bash", "-e", "-c",
                        f"docfold dump --dbpath store {dump}; docfold restore --dbpath {number} {restore}")
        for number, form in enumerate(forms):
            self.assertEqual(self.evaluate(LISTING, str(number)), self.evaluate(LISTING), form)
        self.assertEqual(gzip.decompress((self.folder / "two").read_bytes()), (self.folder / "one").read_bytes())
        self.assertEqual(len((self.folder / "plain/test/halves.bson").read_bytes()), 2 * 33)

    def test_a_name_too_long_for_a_file(self) -> None:
        name = "é " * 80
        self.evaluate(f"db.getCollection('{name}').insertOne({{}})")
        self.output(PROGRAM, "dump", "--dbpath", "store", "--gzip")
        self.restored()
        self.assertEqual(self.evaluate(NAMES, "copy"), f"test.{name}".strip())

    def test_a_damaged_archive_restores_nothing(self) -> None:
        self.evaluate(STORE)
        self.output(PROGRAM, "dump", "--dbpath", "store", "--archive=whole")
        whole = (self.folder / "whole").read_bytes()
        for damaged in (whole[:-3], whole[:len(whole) // 2], whole.replace(b"c4ca4238", b"c4ca4239", 1)):
            self.assertIn("damaged or cut short", self.complaint(*RESTORE, "--archive", stdin=damaged))
        self.assertEqual(self.evaluate(NAMES, "copy"), "")

    def test_choosing_and_renaming(self) -> None:
        self.evaluate(STORE)
        self.output(PROGRAM, "dump", "--dbpath", "store")
        for number, (flags, expected) in enumerate((
                (["--nsInclude", "test.*", "--nsExclude", "*.名*", "--nsExclude", "*s"], "test.c,test.empty"),
                (["--nsInclude", "*.c", "--nsInclude", "*.h*", "--nsFrom", "$d$.$c$", "--nsTo", "x.$d$_$c$"],
                 "x.test_c,x.test_halves"),
                (["dump/other"], "other.a b+c/d"), (["--db", "new", "dump/other"], "new.a b+c/d"),
                (["dump/test/c.bson"], "test.c"), (["-d", "a", "-c", "b", "dump/test/c.bson"], "a.b"))):
            self.output(PROGRAM, "restore", "--dbpath", str(number), *flags)
            self.assertEqual(self.evaluate(NAMES, str(number)), expected)
        self.assertEqual(self.evaluate("db.getSiblingDB('x').test_halves.findOne().value", "1"), "1499")
        self.assertIn("more than one", self.complaint(*RESTORE, "--nsFrom", "*.*", "--nsTo", "a.b"))

    def test_what_we_lack_is_skipped_and_named(self) -> None:
        self.write_dump({"options": {"capped": True, "size": 4096}, "indexes": [
            {"key": {"at": "2dsphere"}, "name": "place", "2dsphereIndexVersion": 3},
            {"key": {"name": 1}, "name": "name", "unique": True, "hidden": True}]})
        self.assertRegex(self.restored(), r'(?s)capped.*index "place".*restored 1')
        self.assertEqual(self.indexes(), "_id_,name")

    def test_what_guards_the_data_is_kept_or_stops_the_restore(self) -> None:
        guards: dict[str, object] = {
            "--noIndexRestore": {"indexes": [{"key": {"name": 1}, "unique": True, "collation": {"locale": "klingon"}}]},
            "--noOptionsRestore": {"options": {"validator": {"at": {"$geoWithin": {}}}}}}
        for flag, metadata in guards.items():
            self.write_dump(metadata)
            self.assertIn(flag, self.complaint(*RESTORE))
            self.assertIn("restored 1", self.restored(flag))
        self.write_dump({"options": {"timeseries": {"timeField": "at"}}})
        self.assertIn("--nsExclude yard.boats", self.complaint(*RESTORE))

    def test_rules_and_views_survive(self) -> None:
        self.evaluate(RULES)
        self.output(PROGRAM, "dump", "--dbpath", "store")
        self.assertNotIn("skipped", self.restored())
        self.assertEqual(self.evaluate(RULES_HOLD, "copy"), "ok")

    def test_a_validator_judges_an_import_and_a_restore(self) -> None:
        self.evaluate("db.getSiblingDB('yard').createCollection('boats', {validator: {name: /^S/}})", "copy")
        self.write_dump({})
        self.assertRegex(self.complaint(*RESTORE), "failed validation.*name")
        importing = (PROGRAM, "import", "--dbpath", "copy", "-d", "yard", "-c", "boats")
        for count in (1, 100_000):  # a large import takes another path
            boats = b'{"name": "Skua"}\n' * count + b'{"name": "Tern"}\n'
            self.assertRegex(self.complaint(*importing, stdin=boats), "failed validation.*name")
        self.output(*importing, stdin=b'{"name": "Swan"}')
        self.assertEqual(self.evaluate("db.getSiblingDB('yard').boats.distinct('name').join()", "copy"), "Swan")

    def test_a_view_keeps_its_kind_and_its_indexes_in_every_copy(self) -> None:
        self.evaluate("""db.c.insertMany([{_id: 1, at: [2026, 1]}, {_id: 2, at: [2026, 2]}]);
            db.createDesignViews('c', {views: {months: {map: 'doc => emit(doc.at)', reduce: 'keys => keys.length'}}});
            db.months.createIndex({value: 1}); db.c.insertOne({_id: 3, at: [2026, 2]})""")
        self.output("bash", "-e", "-c", "docfold dump --dbpath store; docfold backup --dbpath store backup")
        self.restored()
        read = """[db.months.rows({groupLevel: 1}).next().value, db.months.getIndexes()[1].name,
                   db.months.findOne({value: 2})._id].join(' ')"""
        self.assertEqual(self.output(PROGRAM, "--dbpath", "store", "--readOnly", "--eval", read), "3 value_1 2026,2\n")
        for store in ("store", "copy", "backup"):
            self.assertEqual(self.evaluate(read, store), "3 value_1 2026,2")
            self.output(PROGRAM, "check", "--dbpath", store)

    def test_old_dumps(self) -> None:
        self.write_dump("""{ "options" : { "create" : "boats", "flags" : 1 }, "indexes" : [
            { "v" : 0, "key" : { "_id" : NumberLong(1) }, "ns" : "yard.boats", "name" : "_id_" },
            { "v" : 1, "key" : { "name" : true }, "unique" : 1, "safe" : null, "name" : "old" } ] }""")
        self.write_dump({"indexes": [{"key": {"_id": 1}, "ns": "yard.a+b"}]}, "a+b")
        self.assertNotIn("skipped", self.restored())
        self.assertEqual((self.indexes(), self.evaluate(NAMES, "copy")), ("_id_,old", "yard.a+b,yard.boats"))
        (self.folder / "dump/yard/boats.metadata.json").unlink()
        (self.folder / "dump/yard/system.indexes.bson").write_bytes(
            bson({"name": "older", "ns": "yard.boats", "key": {"name": -1}}))
        self.restored()
        self.assertEqual(self.indexes(), "_id_,older")

    def test_a_view_in_a_dump_of_the_first_release(self) -> None:
        self.write_dump({})
        (self.folder / "dump/yard/names.metadata.json").write_text(json.dumps({"type": "view", "options": {
            "viewOn": "boats", "mapReduce": {"map": "emit(this.name, 1)", "reduce": "(key, ones) => ones.length"}}}))
        self.restored()
        self.assertEqual(self.evaluate("db.getSiblingDB('yard').names.findOne()._id", "copy"), "Tern")
