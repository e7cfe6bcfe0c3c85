// Times one job. The same text runs in docfold's shell and in MongoDB's.

var clock = typeof performance === "undefined" ? Date : performance;

// docfold's shell syncs its writes before it prints.
function sync() { print(""); }

// `options` is null for the job's pipeline.
function runJob(job, options) {
  var out = {$out: "result"};
  if (!options) return db[job.input].aggregate(job.pipeline.concat(out), {allowDiskUse: true});
  db[job.input].mapReduce(job.map, job.reduce, Object.assign({out: "result", finalize: job.finalize, scope: job.scope}, options));
  if (job.ranking) db.result.aggregate(job.ranking.concat(out));
}

// Prints the milliseconds of each run, and starts no other once they add up to `budget`.
function measure(name, options, runs, budget) {
  for (var run = 0, spent = 0; run < runs && spent < budget; run++) {
    db.result.drop();
    sync();
    var start = clock.now();
    runJob(jobs[name], options);
    sync();
    var taken = clock.now() - start;
    print(taken);
    spent += taken;
  }
}
