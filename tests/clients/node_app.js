// An application's use of the Node.js driver. Usage: node node_app.js URI
const assert = require("node:assert/strict");
const {Code, MongoClient} = require("mongodb");

async function main() {
  const client = await MongoClient.connect(process.argv[2]);
  const db = client.db("shop"), orders = db.collection("orders");
  await orders.createIndex({number: 1}, {unique: true});
  await Promise.all(Array.from({length: 300}, (_, number) => orders.insertOne({number, city: `city${number % 3}`})));
  await assert.rejects(orders.insertOne({number: 0}), {code: 11000});
  assert.equal((await orders.find().sort({number: -1}).batchSize(7).toArray())[299].number, 0);

  const written = await orders.bulkWrite([
    {updateMany: {filter: {city: "city0"}, update: {$set: {paid: true}}}},
    {deleteOne: {filter: {number: 1}}},
    {replaceOne: {filter: {number: 300}, replacement: {number: 300, city: "city2"}, upsert: true}},
  ]);
  assert.deepEqual([written.modifiedCount, written.deletedCount, written.upsertedCount], [100, 1, 1]);
  await assert.rejects(client.withSession(session => session.withTransaction(async () => {
    await orders.deleteMany({}, {session});
    throw new Error("undo");
  })), /undo/);

  const expected = [{_id: "city0", value: 100}, {_id: "city1", value: 99}, {_id: "city2", value: 101}];
  const job = {map: new Code(order => emit(order.city, 1)), reduce: new Code((city, ones) => ones.length)};
  assert.deepEqual((await db.command({mapReduce: "orders", ...job, out: {inline: 1}})).results, expected);
  assert.deepEqual(await orders.aggregate([{$group: {_id: "$city", value: {$sum: 1}}}, {$sort: {_id: 1}}]).toArray(), expected);
  await db.command({createMapReduceView: "cities", source: "orders", ...job});
  assert.deepEqual(await db.collection("cities").find().toArray(), expected);
  assert.deepEqual((await db.listCollections().toArray()).map(({type}) => type), ["view", "collection"]);
  assert.equal((await orders.indexes()).length, 2);

  const counters = client.db("busy").collection("counters");
  await counters.insertOne({_id: "hits", n: 0});
  const changes = counters.watch([{$match: {operationType: "update"}}]);
  assert.equal(await changes.tryNext(), null);
  await Promise.all(Array.from({length: 1000}, () => client.withSession(session => session.withTransaction(async () => {
    await counters.insertOne({}, {session});
    await counters.updateOne({_id: "hits"}, {$inc: {n: 1}}, {session});
  }))));
  for (let n = 1; n <= 1000; n++) assert.equal((await changes.next()).updateDescription.updatedFields.n, n);
  assert.equal(await counters.countDocuments(), 1001);
  await changes.close();
  await client.close();
  console.log("done");
}

main();
