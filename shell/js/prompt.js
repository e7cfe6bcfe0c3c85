// What only the prompt has: its own commands, help and completion.
var db = new DB(__docfold_database);

function version() { return __docfold_version; }

function help() {
  print(`show dbs, show collections     list what the store holds
use NAME                       switch database
db.help(), db.NAME.help()      list what a database or a collection can do
db.NAME.import("FILE.csv")     read files; .export("FILE.csv") writes a cursor or an array
db.NAME.schema()               what the documents hold
db.NAME.find()                 list documents; "it" shows the next 20
db.NAME.mapReduce(map, reduce, {out: {inline: 1}}).chart()
                               run a job, and draw its output; .table() lists it
load("FILE.js")                run a script
exit                           leave; so does Ctrl-D

Tab completes names and fields. Ctrl-C stops what is running.`);
}

__docfold.methods(DB.prototype, {
  help() {
    print(`db.NAME, db.getCollection(name)     a collection
db.getCollectionNames()             db.getCollectionInfos()
db.createCollection(name)           db.dropDatabase()
db.createMapReduceView(name, source, map, reduce, options)
db.createDesignViews(source, designDocument)
db.getSiblingDB(name)               db.getName(), db.stats()
db.runCommand(command)              db.getLastError()
db.loadServerScripts()              define the functions of system.js
db.getMongo().startSession()        for withTransaction, or startTransaction, commitTransaction and abortTransaction
db.watch(), db.serve()              follow changes; share the store with drivers`);
  }
});

__docfold.methods(DBCollection.prototype, {
  help() {
    print(`db.${this._name}.
  find(filter, projection)            then .sort() .skip() .limit() .count() .explain() .pretty() .table() .chart() .export()
  findOne(filter, projection)         countDocuments(filter), distinct(field, filter)
  mapReduce(map, reduce, options)     out, query, sort, limit, finalize, scope, verbose, threads, memoryLimitMB
  tryMap(map, filter)                 what a few documents emit
  rows(options)                       of a view: key, keys, startKey, endKey, descending, groupLevel, reduce, includeDocs
  aggregate(pipeline)                 schema(filter)
  import(paths, options)              export(path, options)
  insertOne(document)                 insertMany(documents), insert, save
  updateOne(filter, update)           updateMany, replaceOne, update
  deleteOne(filter)                   deleteMany, remove
  findOneAndUpdate(filter, update)    findOneAndReplace, findOneAndDelete, findAndModify
  bulkWrite(operations)               initializeOrderedBulkOp, initializeUnorderedBulkOp
  createIndex(keys, options)          getIndexes, dropIndex, dropIndexes
  renameCollection(name)              drop, stats`);
  }
});

function __docfold_helper(line) {
  const [word, argument] = line.replace(/[\s;]+$/, "").trim().split(/\s+(.*)/);
  if (word === "help") return help();
  if (word === "exit" || word === "quit") return quit();
  if (word === "cls") return "\x1B[H\x1B[2J";
  if (word === "it") return DBQuery._paged ?? "no cursor";
  if (word === "use") return use(argument);
  if (argument === "collections" || argument === "tables") return db.getCollectionNames().forEach(name => print(name));
  if (argument !== "dbs" && argument !== "databases") throw new Error("show takes dbs or collections");
  const rows = db.getMongo().getDBs().databases.map(({name, sizeOnDisk}) => [name, `${(sizeOnDisk / 2 ** 30).toFixed(3)}GB`]);
  if (rows.length > 0) DBQuery._printColumns(rows, [false, true]);
}

/** The words that could finish the line. It reads properties, and never calls anything. */
function __docfold_complete(line) {
  const [, path, typed] = /((?:[\w$\u0080-\uffff]+\.)*)([\w$\u0080-\uffff]*)$/.exec(line);
  const before = line.slice(0, line.length - path.length - typed.length);
  const resolve = dotted => dotted.split(".").filter(Boolean).reduce((object, name) => object?.[name], globalThis);

  function members(object) {
    const names = object instanceof DB ? object.getCollectionNames() : [];
    // Databases and collections are proxies, which hide their prototypes.
    const above = level => Object.getPrototypeOf(level) ?? (level === object ? object.constructor?.prototype : null);
    for (let level = object == null ? null : Object(object); level && level !== Object.prototype; level = above(level)) {
      names.push(...Object.getOwnPropertyNames(level).filter(name => name[0] !== "_" && name !== "constructor" && !/^\d/.test(name)));
    }
    return names;
  }

  /** Those under `path`, in a sample of the collection whose method the line calls. */
  function fields() {
    const collection = resolve(/\b(db\.[\w$.\u0080-\uffff]+)\.\w+\(/.exec(before)?.[1] ?? "");
    if (!(collection instanceof DBCollection)) return [];
    const parts = path.replace(/^this\.|^\$/, "").split(".").filter(Boolean), sign = path === "" && typed[0] === "$" ? "$" : "";
    const inner = parts.reduce((values, name) => values.flatMap(value => value?.[name] ?? []), collection.find().limit(100).toArray());
    return inner.flatMap(value => value === Object(value) ? Object.keys(value) : []).map(name => sign + name);
  }

  function candidates() {
    if (/^\s*show\s+$/.test(before)) return ["dbs", "collections"];
    if (/^\s*use\s+$/.test(before)) return db.getMongo().getDBNames();
    if (before.endsWith(").")) return members(/\.mapReduce\(/.test(before) && !/\.find\(/.test(before) ? MapReduceResult.prototype : DBQuery.prototype);
    const found = fields().filter(name => name.startsWith(typed));
    if (found.length > 0 || (path === "" && typed === "")) return found;
    return members(resolve(path)).concat(path === "" && before === "" ? ["show", "use", "exit"] : []);
  }

  return {typed, words: [...new Set(candidates())].filter(word => word.startsWith(typed) && !/[\x00-\x1f]/.test(word)).sort()};
}
