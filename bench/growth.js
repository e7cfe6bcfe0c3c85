// Work whose cost could grow faster than its size, for engine_suite.py. Loads after engine.js.

const upTo = count => Array.from({length: count}, (_, i) => i);

function fillNumbered(collection, count) {
  for (let first = 0; first < count; first += 10000)
    collection.insertMany(upTo(Math.min(count - first, 10000)).map(i => ({_id: first + i, k: first + i, pad: "x".repeat(100)})));
}

/** Each has its smaller size, and a set-up that returns what to time. */
const growthPatterns = {
  "a queue of ten": [1500, (store, size) => () => {
    for (let _id = 0; _id < size; _id++) {
      store.c.insertOne({_id});
      if (_id >= 10) store.c.findOneAndDelete({}, {sort: {_id: 1}});
    }
  }],
  "the least of an indexed counter": [1500, (store, size) => {
    store.c.createIndex({n: 1});
    store.c.insertOne({_id: 0, n: 0});
    return () => upTo(size).forEach(() => {
      store.c.updateOne({_id: 0}, {$inc: {n: 1}});
      store.c.find().sort({n: 1}).limit(1).next();
    });
  }],
  "many collections": [500, (store, size) => () => upTo(size).forEach(i => store[`c${i}`].createIndex({a: 1}))],
  "$all of a hundredth of an array": [20000, (store, size) => {
    store.c.insertOne({a: upTo(size)});
    const last = upTo(size).slice(-size / 100);
    return () => store.c.count({a: {$all: last}});
  }],
  "50 of $or on indexed fields": [30000, (store, size) => {
    fillNumbered(store.c, size);
    store.c.createIndex({k: 1});
    return () => upTo(50).forEach(i => store.c.find({$or: [{_id: i}, {k: i + 7}]}).itcount());
  }],
  "$lookup with no index": [120000, (store, size) => {
    fillNumbered(store.c, size);
    const join = {from: "c", localField: "k", foreignField: "k", as: "same"};
    return () => assert.eq(60, store.c.aggregate([{$skip: size - 60}, {$lookup: join}, {$unwind: "$same"}]).itcount());
  }],
  "windows a tenth as long as the input": [10000, (store, size) => {
    fillNumbered(store.c, size);
    const window = {documents: [-size / 10, 0]};
    const output = {least: {$min: "$k", window}, best: {$maxN: {n: 3, input: "$k"}, window}, kinds: {$addToSet: "$pad", window}};
    return () => store.c.aggregate([{$setWindowFields: {sortBy: {k: 1}, output}}, {$sort: {least: -1}}, {$limit: 1}]).next();
  }],
  "text built with +=": [6000, (store, size) => () => {
    let text = "";
    for (let i = 0; i < size; i++) text += `a row of some thirty letters,${i}`;
    return text.length;
  }],
  "a long join": [300000, (store, size) => {
    const rows = upTo(size).map(i => `row ${i}`);
    return () => rows.join("\n").length;
  }]
};

function timeGrowth(scale) {
  return Object.fromEntries(Object.entries(growthPatterns).map(([name, [usual, prepare]], number) => {
    const size = Math.max(100, Math.round(usual * scale));
    const [small, large] = [size, 10 * size].map(count => millis(prepare(db.getSiblingDB(`growth${number}_${count}`), count)));
    return [name, {size, ms: small, "ms at 10 times the size": large, ratio: large / small}];
  }));
}
