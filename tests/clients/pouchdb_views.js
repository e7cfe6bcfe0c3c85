// One design document and its queries, in PouchDB and in docfold, which have to agree. Usage: node pouchdb_views.js URI
const assert = require("node:assert/strict");
const {MongoClient} = require("mongodb");
const PouchDB = require("pouchdb-core").plugin(require("pouchdb-adapter-memory")).plugin(require("pouchdb-mapreduce"));

const byDay = "function (doc) { if (doc.type === 'sale') emit(doc.day.split('-').map(Number), doc.cents); }";
const design = {_id: "_design/shop", views: {
  plain: {map: "function (doc) { if (doc.day) emit(doc.day.split('-').map(Number)); }"},
  gaps: {map: "function (doc) { emit([2026, 2, doc.absent], {type: doc.type, absent: doc.absent}); }"},
  counts: {map: byDay, reduce: "_count"},
  sums: {map: byDay, reduce: "_sum"},
  stats: {map: byDay, reduce: "_stats"},
  pairs: {map: byDay.replace("doc.cents", "[1, doc.cents]"), reduce: "_sum"},
  helped: {map: byDay, reduce: "function (keys, values, rereduce) { return rereduce ? sum(values) : keys.length; }"},
  largest: {map: byDay, reduce: "function (keys, values) { return Math.max.apply(null, values); }"},
}};
const ranges = [
  {}, {descending: true, limit: 7}, {key: [2026, 2, 3]}, {startKey: [2026, 2], endKey: [2026, 3, {}], skip: 1},
  {startKey: [2026, 3, 2], endKey: [2025, 2, 4], descending: true},
];
const listing = [{keys: [[2025, 1, 1], [2026, 2, 3], [2027]]}];

/** CouchDB reduces everything to one row unless it is told to group. */
function forPouch({startKey, endKey, groupLevel, includeDocs, ...options}, reduces) {
  const grouping = !reduces || groupLevel === 0 ? {} : groupLevel ? {group_level: groupLevel} : {group: true};
  return JSON.parse(JSON.stringify({startkey: startKey, endkey: endKey, include_docs: includeDocs, ...grouping, ...options}));
}

async function compare(pouch, db) {
  let rows = 0;
  for (const [name, {reduce}] of Object.entries(design.views)) {
    const everyKey = [{reduce: false, includeDocs: true}, {}], rollUps = reduce ? [0, 1, 2].map(groupLevel => ({groupLevel})) : [];
    for (const [choices, forms] of [[ranges, [...everyKey, ...rollUps]], [listing, everyKey]]) {
      for (const options of choices.flatMap(choice => forms.map(form => ({...choice, ...form})))) {
        const theirs = (await pouch.query(`shop/${name}`, forPouch(options, reduce && options.reduce !== false))).rows;
        for (const row of theirs) delete row.doc?._rev;
        assert.deepEqual(await db.runCursorCommand({rows: name, ...options}).toArray(), theirs, `${name} ${JSON.stringify(options)}`);
        rows += theirs.length;
      }
    }
  }
  assert(rows > 1000);
}

async function main() {
  const client = await MongoClient.connect(process.argv[2]), db = client.db("shop"), pouch = new PouchDB("shop", {adapter: "memory"});
  const sale = n => ({_id: `s${n}`, type: n % 9 ? "sale" : "note", day: `${2025 + n % 2}-${1 + n % 3}-${1 + n % 5}`, cents: n * 37 % 1000});
  const sales = Array.from({length: 300}, (_, n) => sale(n));
  await pouch.bulkDocs([design, ...sales]);
  await db.collection("docs").insertMany(sales);
  await db.command({createDesignViews: "docs", design});
  await compare(pouch, db);

  for (let n = 0; n < 300; n += 7) {
    const {_id, _rev} = await pouch.get(`s${n}`), changed = {...sale(n + 1000), _id};
    await (n % 2 ? pouch.remove(_id, _rev) : pouch.put({...changed, _rev}));
    await (n % 2 ? db.collection("docs").deleteOne({_id}) : db.collection("docs").replaceOne({_id}, changed));
  }
  await compare(pouch, db);
  await client.close();
  console.log("done");
}

main();
