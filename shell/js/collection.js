// Collections: reading, indexes and map-reduce. Writing is in writes.js.

class MapReduceResult {
  constructor(db, reply) {
    const result = reply.result;
    const collection = result && (result.db ? db.getSiblingDB(result.db).getCollection(result.collection) : db.getCollection(result));
    Object.defineProperty(Object.assign(this, reply), "_collection", {value: collection});
  }

  find(...given) {
    if (this._collection) return this._collection.find(...given);
    if (given.some(argument => argument != null && !friendlyEqual(argument, {}))) {
      throw new Error("inline results are an array, and find cannot query them; give 'out' a collection");
    }
    return this.results;
  }

  drop(options) { return this._collection ? this._collection.drop(options) : undefined; }

  convertToSingleObject() {
    const object = {};
    this.find().forEach(({_id, value}) => __docfold.put(object, _id, value));
    return object;
  }
}

__docfold_limit_arguments(MapReduceResult, "find");

class DBCollection {
  constructor(db, name) {
    Object.defineProperties(this, {_db: {value: db}, _name: {value: name}, _plain: {value: this}});
    return __docfold_with_collections(this, part => db.getCollection(`${name}.${part}`));
  }

  getName() { return this._name; }
  getFullName() { return `${this._db}.${this._name}`; }
  getDB() { return this._db.getSiblingDB(this._db.getName()); }
  getMongo() { return this._db.getMongo(); }
  getCollection(part) { return this._db.getCollection(`${this._name}.${part}`); }
  toString() { return this.getFullName(); }
  tojson() { return this.getFullName(); }

  _command(name, fields, options) { return Object.assign({[name]: this._name}, fields, __docfold_object(options)); }
  runReadCommand(name, fields) { return this.runCommand(name, fields); }
  runCommand(name, fields) { return this._db.runCommand(typeof name === "string" ? {[name]: this._name} : name, fields); }
  _run(name, fields, options) { return this._db._run(this._command(name, fields, options)); }

  /** The same, but gives null if the collection does not exist. */
  _runIfPresent(name, options) {
    const reply = this.runCommand(name, options);
    if (!reply.ok && reply.codeName !== "NamespaceNotFound") throw CommandError(reply);
    return reply.ok ? reply : null;
  }

  /** A function or a string stands for `$where`, and an ObjectId for `_id`. */
  _filter(filter) {
    if (filter instanceof ObjectId) return {_id: filter};
    if (typeof filter === "string" && /^[0-9a-f]{24}$/i.test(filter)) return {_id: ObjectId(filter)};
    return typeof filter === "function" || typeof filter === "string" ? {$where: filter} : filter ?? {};
  }

  /** The third argument is a limit, as in `mongo`, or options of the command, as in `mongosh`. */
  find(filter, projection, limitOrOptions, skip, batchSize) {
    const hasOptions = typeof limitOrOptions === "object" && limitOrOptions !== null && !(limitOrOptions instanceof NumberLong || limitOrOptions instanceof NumberInt);
    const {limit, ...options} = hasOptions ? limitOrOptions : {limit: limitOrOptions};
    const query = new DBQuery(this, {filter: this._filter(filter), projection, skip, ...options}).limit(limit);
    return batchSize == null ? query : query.batchSize(batchSize);
  }

  findOne(filter, projection, options) {
    const plain = this._plain, command = {find: plain._name, filter: plain._filter(filter), projection, limit: 1};
    if (options != null) Object.assign(command, __docfold_object(options), {limit: 1, batchSize: 1});
    const found = plain._db._run(command).cursor.firstBatch;
    return found.length > 0 ? found[0] : null;
  }

  _countCommand(filter, options) { return this._command("count", {query: this._filter(filter)}, options); }
  _distinctCommand(key, query, options) { return this._command("distinct", {key, query}, options); }

  count(filter, options) { return Number(this._db._run(this._countCommand(filter, options)).n); }
  countDocuments(filter, options) { return this.count(filter, options); }
  estimatedDocumentCount(options) { return this.count({}, options); }
  distinct(key, filter, options) { return this._db._run(this._distinctCommand(key, filter, options)).values; }

  mapReduce(map, reduce, ...given) {
    const options = given.map(option => typeof option === "string" ? {out: option} : __docfold_object(option));
    const result = new MapReduceResult(this._db, this._db._run(Object.assign({mapReduce: this._name, map, reduce}, ...options)));
    if (result.warnings) MapReduceResult._warned = result;
    return result;
  }

  tryMap(map, filter, options) { return this._run("tryMap", {map, query: this._filter(filter)}, options).results; }

  /** Null is a key, so an option that is undefined has to be left out. */
  rows(options) {
    const given = Object.entries(__docfold_object(options) ?? {}).filter(([, value]) => value !== undefined);
    const reply = this._run("rows", Object.fromEntries(given));
    return new DBCommandCursor(this._db, () => reply);
  }

  watch(pipeline, options) { return new ChangeStreamCursor(this._db, this._name, pipeline, options); }

  /** Takes an array of stages and options, or else only stages. */
  _aggregateCommand(given) {
    if (!Array.isArray(given[0])) return this._command("aggregate", {pipeline: given, cursor: {}});
    const [pipeline, ...options] = given;
    return Object.assign(this._command("aggregate", {pipeline, cursor: {}}), ...options.map(__docfold_object));
  }

  aggregate(...given) {
    const {explain, batchSize, ...command} = this._aggregateCommand(given);
    if (batchSize != null) command.cursor = {batchSize};
    if (explain) return this._db._run({explain: command, verbosity: __docfold_verbosity(explain)});
    const reply = this._db._run(command);
    return new DBCommandCursor(this._db, () => reply);
  }

  /** The reading methods, which give their plans instead. */
  explain(verbosity) {
    const planOf = command => this._db._run({explain: command, verbosity: __docfold_verbosity(verbosity)});
    return {
      find: (...given) => Object.assign(this.find(...given), {
        finish() { return this.explain(verbosity); },
        next() { return this.finish(); },
        shellPrint() { __docfold_show(this.finish()); }
      }),
      count: (filter, options) => planOf(this._countCommand(filter, options)),
      distinct: (key, filter, options) => planOf(this._distinctCommand(key, filter, options)),
      aggregate: (...given) => planOf(this._aggregateCommand(given))
    };
  }

  stats(options) { return this._run("collStats", __docfold_stats_options(options)); }
  dataSize() { return this.stats().size; }
  storageSize() { return this.stats().storageSize; }
  totalIndexSize() { return this.stats().totalIndexSize; }
  totalSize() { return this.storageSize() + this.totalIndexSize(); }
  isCapped() { return false; }
  convertToSingleObject(field) { return Object.fromEntries(this.find().map(document => [document._id, document[field]])); }

  exists() { return this._db.getCollectionInfos({name: this._name})[0] ?? null; }

  drop(options) { return this._runIfPresent("drop", options) !== null; }

  /** Scripts for `mongo` and for `mongosh` read a failure from this helper's reply, so it warns where others throw. */
  renameCollection(name, dropTarget) {
    if (typeof name !== "string") throw new Error("renameCollection needs the new name");
    if (dropTarget === Object(dropTarget)) dropTarget = __docfold_options(dropTarget, "dropTarget").dropTarget;
    const reply = this._db.adminCommand({renameCollection: this.getFullName(), to: `${this._db}.${name}`, dropTarget});
    if (!reply.ok) __docfold_warn(`${this} was not renamed: ${reply.errmsg}`);
    return reply;
  }

  /** In place of options, `mongo` also takes the name, or whether the index is unique. */
  createIndexes(patterns, options, commitQuorum) {
    if (commitQuorum != null) this._db._run({ping: 1, writeConcern: {w: commitQuorum === "votingMembers" ? 1 : commitQuorum}});
    if (typeof options === "string") options = {name: options};
    if (typeof options === "boolean" || typeof options === "number") options = {unique: options};
    const {writeConcern, ...specification} = __docfold_object(options);
    return this._run("createIndexes", {indexes: patterns.map(key => ({key, ...specification})), writeConcern});
  }

  createIndex(pattern, options, commitQuorum) { return this.createIndexes([pattern], options, commitQuorum); }
  ensureIndex(pattern, options) { return this.createIndex(pattern, options); }
  dropIndex(index) { return this._run("dropIndexes", {index}); }
  dropIndexes(index) { return this.dropIndex(index === undefined ? "*" : index); }
  _hide(index, hidden) { return this._run("collMod", {index: {[typeof index === "string" ? "name" : "keyPattern"]: index, hidden}}); }
  hideIndex(index) { return this._hide(index, true); }
  unhideIndex(index) { return this._hide(index, false); }
  getIndexes() { return this._runIfPresent("listIndexes")?.cursor.firstBatch ?? []; }
  getIndices() { return this.getIndexes(); }
  getIndexSpecs() { return this.getIndexes(); }
  getIndexKeys() { return this.getIndexes().map(index => index.key); }
}
