// Plans that exist for speed give what a plain scan does.
let seed = 1;
const below = limit => (seed = seed * 48271 % 2147483647) % limit;
const ids = cursor => cursor.toArray().map(document => document._id);
const sorted = list => list.slice().sort((a, b) => a - b);

db.c.insertMany(Array.from({length: 300}, (_, _id) => ({_id, a: below(20), b: [below(20), below(20)], c: below(3), all: Array.from({length: 40}, () => below(12))})));
db.c.createIndexes([{a: 1}, {b: 1}]);
const clause = depth => [{_id: below(300)}, {_id: {$gt: 280 + below(20)}}, {a: below(20)}, {a: {$lt: below(5)}, c: 1}, {b: {$in: [below(20), below(20)]}},
                         depth ? {$or: [clause(0), clause(0)]} : {b: below(20)}][below(6)];
for (let round = 0; round < 60; round++) {
  const filter = {$or: [clause(1), clause(1), clause(1)], c: {$ne: below(4)}}, scanned = ids(db.c.find(filter).hint("_id_"));
  assert.eq("OR", db.c.find(filter).explain().queryPlanner.winningPlan.stage);
  assert.eq(scanned, sorted(ids(db.c.find(filter))));
  assert.eq(scanned, ids(db.c.aggregate([{$match: filter}])));
  assert.eq(scanned.length, db.c.countDocuments(filter));
  assert.eq(ids(db.c.find(filter).sort({c: -1}).hint("_id_")), ids(db.c.find(filter).sort({c: -1})));

  const values = Array.from({length: 5 + below(9)}, () => below(12));
  assert.eq(ids(db.c.find({$and: values.map(all => ({all}))})), ids(db.c.find({all: {$all: values}})));
}
assert.eq("COLLSCAN", db.c.find({$or: [{a: 1}, {c: 1}]}).explain().queryPlanner.winningPlan.stage);

// An index's documents are found by stepping where they are neighbours, and by lookups where they are not.
db.near.insertMany(Array.from({length: 2000}, (_, _id) => ({_id, inOrder: _id, inRuns: _id * 3 % 2000, scattered: below(2000)})));
db.near.deleteMany({_id: {$mod: [7, 0]}});
for (const field of ["inOrder", "inRuns", "scattered"]) {
  db.near.createIndex({[field]: 1});
  for (const width of [5, 100, 700]) {
    const from = below(1900), query = () => db.near.find({[field]: {$gte: from, $lt: from + width}}).sort({[field]: 1});
    assert.eq(query().hint("_id_").toArray(), query().hint({[field]: 1}).toArray());
  }
}

const [{storageStats, count}] = db.c.aggregate([{$collStats: {storageStats: {scale: 1}, count: {}}}, {$unset: "ns"}]).toArray();
assert.eq([300, 300, ["_id_", "a_1", "b_1"]], [count, storageStats.count, Object.keys(storageStats.indexSizes)]);
assert.eq(false, db.serverStatus().storageEngine.persistent);
