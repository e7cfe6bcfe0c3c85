// Checks on what a script passes. An argument is used or refused, never dropped.

/** An argument that holds options, which may be left out. */
function __docfold_object(given) {
  if (given == null) return {};
  if (typeof given !== "object" || Array.isArray(given)) throw new Error(`options must be an object, not ${tojson(given)}`);
  return given;
}

/** The same, where no command will see them: it refuses the options that are not among the known ones. */
function __docfold_options(given, ...known) {
  const options = __docfold_object(given);
  for (const name in options) {
    if (options[name] != null && !known.includes(name)) throw new Error(`the option '${name}' is not supported`);
  }
  return options;
}

/** A write's filter has no default, or a misspelt variable would match every document. */
function __docfold_require_filter(method, filter) {
  if (filter == null) throw new Error(`${method} needs a filter; {} matches every document`);
}

/** Makes the public methods of a class refuse more arguments than they declare, except for those that are named. */
function __docfold_limit_arguments(type, ...unlimited) {
  Object.getOwnPropertyNames(type.prototype).forEach(name => {
    if (name[0] === "_" || name === "constructor" || name === "tojson" || unlimited.includes(name)) return;
    const method = type.prototype[name];
    __docfold.method(type.prototype, name, "", __docfold_check_extra(method, function () {
      for (let at = method.length; at < arguments.length; at++) {
        if (arguments[at] != null) throw new Error(`${name} does not support argument ${at + 1}: ${tojson(arguments[at])}`);
      }
    }));
  });
}
