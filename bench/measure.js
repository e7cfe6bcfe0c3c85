// Times one job and lists its result. The same text runs in docfold's shell and in MongoDB's.

var clock = typeof performance === "undefined" ? Date : performance;

// Prints the milliseconds of each run. `options` is null for the job's pipeline.
function measure(name, options, runs) {
  var job = jobs[name];
  for (var run = 0; run < runs; run++) {
    var start = clock.now();
    if (options) {
      db[job.input].mapReduce(job.map, job.reduce, Object.assign({out: "result", finalize: job.finalize, scope: job.scope}, options));
    } else {
      db[job.input].aggregate(job.pipeline.concat({$out: "result"}), {allowDiskUse: true});
    }
    print(clock.now() - start);
  }
}

function leaves(value) {
  if (value instanceof ObjectId) return [value.str];
  if (value instanceof NumberLong || value instanceof Date) return [Number(value)];
  if (value === null || typeof value !== "object") return [value];
  return Array.prototype.concat.apply([], Object.keys(value).map(function (name) { return leaves(value[name]); }));
}

// Prints each document of the result as [key's values, other values], whatever their names.
function listResult() {
  db.result.find().forEach(function (document) {
    var rest = Object.keys(document).slice(1).map(function (name) { return document[name]; });
    print(JSON.stringify([leaves(document._id), leaves(rest)]));
  });
}
