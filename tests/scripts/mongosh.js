// What scripts for mongosh, and for the mongo shell, lean on.
assert.eq(use("shop"), "switched to db shop");
db.c.insertOne({_id: 1, long: Long("9007199254740993"), int: new Int32(1), double: new Double(2), price: Decimal128("4.20"),
                binary: Binary.createFromBase64("aGk=", 0), time: Timestamp({t: 1, i: 2})});
assert.eq(db.c.aggregate({$project: {_id: 0, types: ["$long", "$int", "$double", "$price"].map(path => ({$type: path}))}}).next().types,
          ["long", "int", "double", "decimal"]);
const stored = db.c.findOne();
assert(stored.long instanceof Long && stored.long.add(1).equals(Long.fromString("9007199254740994")));
assert.eq(EJSON.parse(EJSON.stringify(stored, {relaxed: false})), stored);
assert.eq(EJSON.stringify({n: 1, x: 1.5}, null, 0, {relaxed: false}), '{"n":{"$numberInt":"1"},"x":{"$numberDouble":"1.5"}}');
assert(EJSON.deserialize({$numberLong: "3000000000"}) === 3e9);

assert.eq(db.c.findOneAndUpdate({_id: 2}, {$set: {n: 1}}, {upsert: true, returnDocument: "after"}), {_id: 2, n: 1});
assert.eq(db.c.findOneAndUpdate({_id: 2}, {$inc: {n: 1}}, {returnDocument: "before", includeResultMetadata: true}).value.n, 1);
assert.eq(db.c.updateOne({_id: 3}, {$set: {n: 5}}, {upsert: true, comment: "why", maxTimeMS: 60000}).upsertedCount, 1);
assert.eq(db.c.find({}, {n: 1}, {sort: {_id: -1}, limit: 2}).allowDiskUse().readPref("primary").map(d => d.n).map(n => n * 2).toArray(), [10, 4]);
assert(assert.throws(() => db.c.createIndex({n: 1}, {}, 2)).message.includes("replication"));
assert.eq(db.c.aggregate([], {batchSize: 1}).itcount(), 3);
assert(assert.throws(() => db.c.find().returnKey().next()).message.includes("returnKey"));

const log = [];
class Counter { async count(filter) { return await db.c.countDocuments(filter); } }
const failing = async () => { await null; throw new Error("no"); };
async function main(n) {
  var n = n + 1;
  for await (const item of [Promise.resolve(n), later()]) log.push(item);
  function later() { return new Promise(resolve => setTimeout(resolve, 1, "timer")); }
  try { await failing(); } catch (error) { log.push(error.message); }
  return Promise.all([new Counter().count({}), 7]);
}
assert.eq(await main(1).then(([count, seven]) => count + seven).finally(() => log.push("end")), 10);
assert.eq(log, [2, "timer", "no", "end"]);
assert.eq(await failing().catch(async error => error.message), "no");
assert(assert.throws(() => db.c.mapReduce(async () => emit(1, 1), () => 1, {out: {inline: 1}})).message.includes("async"));
const async = n => n, await = 2;
assert.eq(async(await), 2);

assert.eq([[3, 1].toSorted(), [1, 2].toReversed(), [1, 2].with(-1, 5), [1, 2].toSpliced(0, 1)], [[1, 3], [2, 1], [1, 5], [2]]);
assert.eq({...Object.groupBy([1, 2, 3], n => n % 2 ? "odd" : "even")}, {odd: [1, 3], even: [2]});
assert.eq([...Map.groupBy("aab", letter => letter > "a")], [[false, ["a", "a"]], [true, ["b"]]]);
assert.eq(["e\u0301😀".normalize(), "é".normalize("NFD"), "ﬁ".normalize("NFKC")], ["é😀", "e\u0301", "fi"]);
assert.eq([Math.sigFig(1234.5, 2), RegExp.escape("a.b"), Array.tojson([1], "", true), Array.fetchRefs([DBRef("c", 3)])],
          [1200, "a\\.b", "[ 1 ]", [{_id: 3, n: 5}]]);

// Long strings share their bytes. Each must still be what it was, whatever is appended to it or to another.
let text = "[0", pieces = [text];
const earlier = [];
for (let i = 1; i < 20000; i++) {
  const piece = i % 1000 === 0 ? ',"é😀"' : `,${i}`;
  text += piece;
  pieces.push(piece);
  if (i % 3000 === 0) earlier.push({closed: text + "]", open: text, count: i + 1});
}
assert(text === pieces.join("") && text.length === Array.sum(pieces.map(piece => piece.length)));
for (const {closed, open, count} of earlier) {
  assert((closed + "more").endsWith("]more") && open === pieces.slice(0, count).join("") && open + open === open.repeat(2));
  assert.eq(JSON.parse(closed).length, count);
  assert.throws(() => JSON.parse(open));
}

db.shapes.insertMany(Array.from({length: 30000}, (_, n) => ({
  _id: n, kind: n % 10 === 0 ? null : n % 3 === 0 ? "b" : "a", items: n % 2 === 0 ? [{price: n / 2}, {price: NumberInt(-1)}] : [],
  byName: {[`name${n % 1000}`]: true}, ...(n === 29999 && {rare: new Date(0)})
})));
const schema = Object.fromEntries(db.shapes.schema().map(entry => [entry.path, entry]));
assert.eq(Object.keys(schema).sort(), ["_id", "byName", "byName.*", "items", "items[]", "items[].price", "kind", "rare"]);
assert.eq(schema.kind, {path: "kind", types: {string: 27000, null: 3000}, count: 30000, min: "a", max: "b",
                        top: [{value: "a", count: 18000}, {value: "b", count: 9000}, {value: null, count: 3000}]});
assert.eq(schema["items[].price"], {path: "items[].price", types: {double: 15000, int: 15000}, count: 15000, min: -1, max: 14999,
                                    top: [{value: -1, count: 15000}]});
assert.eq([schema.rare.count, schema.rare.min, db.shapes.schema({kind: "b"}).documents, db.missing.schema()], [1, new Date(0), 9000, []]);
