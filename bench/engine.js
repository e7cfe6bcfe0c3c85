// What engine_suite.py runs in the shell, after jobs.js.

function millis(action) {
  const start = performance.now();
  action();
  return performance.now() - start;
}

const median = times => times.slice().sort((a, b) => a - b)[times.length >> 1];
const medianOf = (runs, action) => median(Array.from({length: runs}, () => millis(action)));

/** Makes `events` out of copies of those in `seed`. Each gets a time of its own, and these are in no order. */
function growEvents(count) {
  const copies = Math.ceil(count / db.seed.count());
  db.seed.aggregate(
    {$addFields: {copy: {$range: [0, copies]}}}, {$unwind: "$copy"}, {$limit: count},
    {$project: {_id: 0, user_id: 1, action_type: 1, create_time: {$mod: [
      {$multiply: [{$add: [{$subtract: ["$create_time", NumberLong("1308330304520")]}, "$copy"]}, NumberLong(1000003)]},
      NumberLong("1099511627776")]}}},
    {$out: "events"});
  return db.seed.drop();
}

const shapes = {
  fewKeys: function () { emit(this.user_id, {count: 1}); },
  distinctKeys: function () { emit(this.create_time, {count: 1}); },
  oneHotKey: function () { emit(this.create_time % 2 ? "hot" : this.user_id, {count: 1}); },
  oneHotKeyOfFractions: function () { emit(this.create_time % 2 ? "hot" : this.user_id, {count: this.action_type / 7}); }
};

const runShape = (shape, options, input = db.events) => input.mapReduce(shapes[shape], sumCounts, {out: "result", ...options});

/** A collection that is still in RocksDB's memtable, or in the files that it has just flushed. */
function writeRecent(count) {
  const events = db.events.find({}, {_id: 0}).limit(Math.min(count, 200000)).toArray();
  db.recent.drop();
  for (let done = 0; done < count; done += 1000) {
    const from = done % events.length;
    db._run({insert: "recent", documents: events.slice(from, from + Math.min(1000, count - done))});
  }
  return db.recent;
}

/** A scan asks for the columns of a collection that is large enough, and they are then built in the background. */
function awaitColumns(input) {
  const isAwaited = reason => reason && reason !== "the collection is small", deadline = performance.now() + 60000;
  runShape("fewKeys", {}, input);
  while (isAwaited(runShape("fewKeys", {explain: true}, input).plan.columns.rowsBecause)) {
    assert.lt(performance.now(), deadline, "the columns were not built");
    sleep(20);
  }
}

/** The two counts take turns, so that they meet the same noise. Long runs get fewer rounds. */
function timeThreads(shape, input = db.events) {
  awaitColumns(input);
  const rounds = [], deadline = performance.now() + 2000;
  while (rounds.length < 3 || (rounds.length < 7 && performance.now() < deadline))
    rounds.push([1, 2].map(threads => millis(() => runShape(shape, {threads}, input))));
  return [0, 1].map(column => median(rounds.map(round => round[column])));
}

function timeView() {
  awaitColumns(db.events);
  const {map, reduce} = jobs.per_user, hottest = NumberLong(10000000);
  const job = medianOf(5, () => db.events.mapReduce(map, reduce, "result"));
  const victims = db.events.aggregate({$sample: {size: 300}}).toArray();
  const create = () => db.createMapReduceView("view", "events", map, reduce);
  const build = median([1, 2, 3].map(() => { db.view.drop(); return millis(create); }));

  // Ten inserts, ten updates and ten deletes. Half of the first two kinds go to the hottest key.
  const catchUp = median(Array.from({length: 15}, () => {
    for (let change = 0; change < 10 && victims.length > 1; change++) {
      const [updated, deleted] = victims.splice(0, 2), user_id = change % 2 ? hottest : deleted.user_id;
      db.events.insertOne({user_id});
      db.events.updateOne({_id: updated._id}, {$set: {user_id}});
      db.events.deleteOne({_id: deleted._id});
    }
    return millis(() => db.view.findOne({_id: hottest}));
  }));
  db.events.mapReduce(map, reduce, "result");
  assert.eq(db.result.find().toArray(), db.view.find().toArray());

  const batch = db.events.find({}, {_id: 0}).limit(1000).toArray();
  const writes = {
    "single inserts": () => { for (const event of batch) db.runCommand({insert: "events", documents: [event]}); },
    "batched inserts": () => { for (let i = 0; i < 10; i++) db.runCommand({insert: "events", documents: batch}); }
  };
  const result = {"fresh job ms": job, "first build ms": build, "first build / job": build / job, "catch-up ms": catchUp,
                  "job / catch-up": job / catchUp};
  for (const [name, write] of Object.entries(writes)) {
    const define = () => db._run({create: "view", viewOn: "events", mapReduce: {map, reduce}});
    result[`${name}, with the view / without`] = median(Array.from({length: 15}, () => {
      db.view.drop();
      const without = millis(write);
      define();
      return millis(write) / without;
    }));
  }
  return result;
}
