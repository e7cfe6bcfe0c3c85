// Plans, transactions, pipelines and refusals, as a script sees them.
const code = action => assert.throws(action).code;
const examined = cursor => cursor.explain("executionStats").executionStats.totalDocsExamined;

db.items.insertMany(Array.from({length: 3000}, (_, i) => ({_id: i, n: i % 100, tags: [i % 3, i % 7]})));
assert.eq(examined(db.items.find({n: 5})), 3000);
db.items.createIndex({n: 1});
assert.eq([examined(db.items.find({n: 5})), examined(db.items.find().sort({n: 1}).limit(2)), examined(db.items.find({_id: {$lt: 4}}))], [30, 2, 4]);
assert.eq(db.items.mapReduce(doc => emit(0, doc._id), (key, ids) => ids.slice(0, 3), {query: {n: {$in: [7, 2]}}, out: {inline: 1}}).results[0].value, [2, 7, 102]);
assert.eq([db.items.countDocuments({$expr: {$gt: ["$n", 98]}}), db.items.find({$where: "this.n === this._id"}).count()], [30, 100]);

assert.eq([db.items.find({n: 5}).sort({_id: -1})[1]._id, db.items.find({n: -1})[0]], [2805, undefined]);

assert.eq(db.items.dataSize(), 3000 * Object.bsonsize(db.items.findOne()));

// A refused write changes nothing, even when only its last document is at fault.
db.items.updateOne({_id: 2999}, {$set: {n: "text"}});
assert.eq(code(() => db.items.updateMany({}, {$inc: {n: 1}})), 14);
assert.eq(db.items.findOne({_id: 0}).n, 0);
assert.eq(code(() => db.items.updateOne({_id: 0}, {$set: {_id: 1}})), 66);
assert.eq([2, "tag", "majority"].map(w => db.runCommand({insert: "replicated", documents: [{}], writeConcern: {w}}).ok), [0, 0, 1]);
assert.eq(db.replicated.count(), 1);
assert.eq(code(() => db.items.updateOne({_id: 0}, {$set: {a: 1}, $inc: {a: 1}})), 40);
assert.eq(code(() => db.items.find({n: {$near2: 1}}).toArray()), 2);
assert.eq(code(() => db.items.aggregate([{$nonsense: {}}])), 40324);
assert.throws(() => db.items.insertOne({text: "x".repeat(17 << 20)}));
assert.eq(db.items.countDocuments({}), 3000);

db.items.updateOne({_id: 1}, [{$set: {n: {$add: ["$n", {$size: "$tags"}]}}}]);
assert.eq(db.items.findOne({_id: 1}).n, 3);

const session = db.getMongo().startSession();
const inside = session.getDatabase(db.getName());
for (const commits of [false, true]) {
  session.startTransaction();
  inside.items.deleteOne({_id: 0});
  inside.log.insertOne({_id: "deleted"});
  assert.eq([inside.items.countDocuments({n: 0}), db.items.countDocuments({n: 0})], [29, 30]);
  commits ? session.commitTransaction() : session.abortTransaction();
  assert.eq([db.items.countDocuments({n: 0}), db.log.countDocuments({})], commits ? [29, 1] : [30, 0]);
}

// A sort on _id alone takes an array whole, where any other field would give its least item.
db.lists.insertMany([{key: [0]}, {key: "a"}, {key: 5}]);
assert.eq(db.lists.aggregate([{$group: {_id: "$key"}}, {$sort: {_id: 1}}]).toArray(), [{_id: 5}, {_id: "a"}, {_id: [0]}]);

const [facets] = db.items.aggregate([{$facet: {
  top: [{$unwind: "$tags"}, {$sortByCount: "$tags"}, {$limit: 1}],
  sampled: [{$sample: {size: 5}}, {$count: "n"}],
}}]).toArray();
assert.eq(facets, {top: [{_id: 1, count: 1429}], sampled: [{n: 5}]});
db.lists.aggregate([{$group: {_id: "deleted", lists: {$sum: 1}}}, {$merge: "log"}]);
assert.eq(db.log.findOne(), {_id: "deleted", lists: 3});

db.big.insertMany([{n: NumberInt(2147483647)}, {n: NumberInt(1)}]);
assert.eq(tojson(db.big.aggregate([{$group: {_id: 0, n: {$sum: "$n"}}}]).next().n), 'NumberLong("2147483648")');

// Enough documents for count and distinct to scan on every core. Of equal values, distinct gives the earliest.
db.many.insertMany(Array.from({length: 20000}, (_, n) => ({_id: n, digit: n < 10 ? NumberLong(n) : n % 10})));
assert.eq(db.many.count({digit: {$gt: 6}}), 6000);
assert.eq(tojson(db.many.distinct("digit", {digit: {$lt: 2}})), tojson([NumberLong(0), NumberLong(1)]));

// A wide range of an index is left for a scan, or read ahead, and a large input is sorted on every core. None of it shows.
const scattered = Array.from({length: 12000}, (_, n) => ({_id: n, rank: n * 7919 % 3001}));
const byRank = scattered.slice().sort((a, b) => b.rank - a.rank), ids = list => list.map(document => document._id);
const wide = {rank: {$gte: 500}}, isWide = document => document.rank >= 500;
db.ranked.insertMany(scattered);
for (const indexed of [false, true]) {
  if (indexed) db.ranked.createIndex({rank: 1});
  const inputOrder = options => db.ranked.mapReduce(d => emit(0, d._id), (key, all) => all, {out: {inline: 1}, ...options}).results[0].value;
  assert.eq(ids(db.ranked.find(wide).sort({rank: -1})), ids(byRank.filter(isWide)));
  assert.eq(inputOrder({query: wide}), ids(scattered.filter(isWide)));
  assert.eq(inputOrder({sort: {rank: -1}, threads: 4, memoryLimitMB: 0.1}), ids(byRank));
  assert.eq(inputOrder({sort: {rank: -1}, limit: 5000}), ids(byRank.slice(0, 5000)));
  assert.eq(db.ranked.updateMany(wide, {$set: {indexed}}).modifiedCount, scattered.filter(isWide).length);
}
const countsBy = query => db.runCommand({explain: {count: "ranked", query}}).queryPlanner.winningPlan.stage;
assert.eq([countsBy(wide), countsBy({rank: {$lt: 50}})], ["COLLSCAN", "FETCH"]);
