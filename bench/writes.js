// Ordinary writes, for cost_suite.py and job_suite.py. Loads after measure.js.

/** Gives each of `count` random documents the fields of another. */
function changeAtRandom(collection, count) {
  const sample = collection.aggregate({$sample: {size: 2 * count}}).toArray();
  let changed = 0;
  for (let i = 0; i < count; i++) {
    const {_id} = sample[i];
    changed += collection.replaceOne({_id}, {...sample[count + i], _id}).matchedCount;
  }
  assert.eq(changed, count);
}

/** Prints `operation milliseconds documents` for each kind of write. Each kind is synced once, at its end. */
function measureWrites(collection, count) {
  // generate.py numbers the documents in the last 16 digits of their `_id`.
  const size = collection.count(), prefix = collection.findOne()._id.str.slice(0, 8);
  const ids = Array.from({length: count}, (_, i) => ObjectId(prefix + (i * 1000003 % size).toString(16).padStart(16, "0")));
  const batch = collection.find({}, {_id: 0}).limit(1000).toArray();
  const write = (verb, rest) => db._run({[verb]: collection.getName(), ...rest}).n;
  const operations = {
    single_inserts: [count, i => write("insert", {documents: [batch[i % batch.length]]})],
    batched_inserts: [Math.ceil(count / 100), () => write("insert", {documents: batch})],
    single_updates: [count, i => write("update", {updates: [{q: {_id: ids[i]}, u: {$inc: {total: 1}}}]})],
    single_deletes: [count, i => write("delete", {deletes: [{q: {_id: ids[i]}, limit: 1}]})]
  };
  for (const [name, [steps, step]] of Object.entries(operations)) {
    const start = clock.now();
    let documents = 0;
    for (let i = 0; i < steps; i++) documents += step(i);
    sync();
    assert.gte(documents, steps, name);
    print(name, clock.now() - start, documents);
  }
}
