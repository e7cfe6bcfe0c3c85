// Adds `forcedOptions` to every mapReduce command of the scripts that follow.
DB.prototype.runCommand = (function (original) {
  return function (command, extra) {
    const isJob = command.mapReduce || command.mapreduce;
    return original.call(this, isJob ? Object.assign({}, command, forcedOptions) : command, extra);
  };
})(DB.prototype.runCommand);
