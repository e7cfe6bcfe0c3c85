// Load it first. Each job that then succeeds prints "tier: compiled", or why one of its functions is not.
(function (run) {
  DB.prototype.runCommand = function (command, extra) {
    if (!/^mapreduce$/i.test(Object.keys(command)[0])) return run.call(this, command, extra);
    const {stats, ...reply} = run.call(this, {...command, verbose: true});
    if (stats) print("tier:", Object.values(stats.functions).find(({reason}) => reason)?.reason ?? "compiled");
    return reply;
  };
})(DB.prototype.runCommand);
