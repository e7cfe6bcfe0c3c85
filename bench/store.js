// store_bench.cpp's operations, for the shell, which syncs only when it prints.
function measureStore(size) {
  var expenses = db.expenses, batches = [];
  function scattered(step) { return step * 1000003 % size; }
  function expense(id) {
    return {_id: NumberInt(id), cents: NumberInt(scattered(id)), category: "category " + id % 20, note: "lunch with the team at the corner place"};
  }
  function repeat(operation, count, step) {
    var start = performance.now(), total = 0;
    for (var i = 0; i < count; i++) total += step(i);
    print("shell", operation, performance.now() - start, total);
  }

  for (var id = 0; id < size; id++) id % 1000 ? batches[batches.length - 1].push(expense(id)) : batches.push([expense(id)]);
  expenses.createIndex({cents: 1});
  repeat("batched_inserts", batches.length, function (i) { return expenses.insert(batches[i]).nInserted; });
  repeat("point_reads", size, function (i) { return expenses.findOne({_id: scattered(i)}).cents; });
  repeat("indexed_ranges", 500, function (i) {
    return Array.sum(expenses.find({cents: {$gte: scattered(i), $lt: scattered(i) + 100}}).map(function (found) { return found._id; }));
  });
  repeat("single_inserts", 500, function (i) { return expenses.insert(expense(size + i)).nInserted; });
  repeat("single_updates", 500, function (i) { return expenses.update({_id: scattered(i)}, {$inc: {cents: 1}}).nModified; });
}
