// Collections: reading, indexes and map-reduce. Writing is in writes.js.

class MapReduceResult {
  constructor(db, reply) {
    const result = reply.result;
    const collection = result && (result.db ? db.getSiblingDB(result.db).getCollection(result.collection) : db.getCollection(result));
    Object.defineProperty(Object.assign(this, reply), "_collection", {value: collection});
  }

  find(...given) { return this._collection ? this._collection.find(...given) : this.results; }
  drop() { return this._collection ? this._collection.drop() : undefined; }

  convertToSingleObject() {
    const object = {};
    this.find().forEach(({_id, value}) => __docfold.put(object, _id, value));
    return object;
  }
}

class DBCollection {
  constructor(db, name) {
    Object.defineProperties(this, {_db: {value: db}, _name: {value: name}});
    return __docfold_with_collections(this, part => db.getCollection(`${name}.${part}`));
  }

  getName() { return this._name; }
  getFullName() { return `${this._db}.${this._name}`; }
  getDB() { return this._db.getSiblingDB(this._db.getName()); }
  getCollection(part) { return this._db.getCollection(`${this._name}.${part}`); }
  toString() { return this.getFullName(); }
  tojson() { return this.getFullName(); }

  _command(name, fields, options) { return Object.assign({[name]: this._name}, fields, options); }
  runCommand(name, fields) { return this._db.runCommand(typeof name === "string" ? this._command(name, fields) : name); }

  /** A function or a string stands for `$where`, and an ObjectId for `_id`. */
  _filter(filter) {
    if (filter instanceof ObjectId) return {_id: filter};
    if (typeof filter === "string" && /^[0-9a-f]{24}$/i.test(filter)) return {_id: ObjectId(filter)};
    return typeof filter === "function" || typeof filter === "string" ? {$where: filter} : filter ?? {};
  }

  find(filter, projection, limit, skip) { return new DBQuery(this, {filter: this._filter(filter), projection, skip}).limit(limit); }

  findOne(filter, projection) {
    const found = this._db._run({find: this._name, filter: this._filter(filter), projection, limit: 1}).cursor.firstBatch;
    return found.length > 0 ? found[0] : null;
  }

  count(filter, options) { return Number(this._db._run(this._command("count", {query: this._filter(filter)}, options)).n); }
  countDocuments(filter, options) { return this.count(filter, options); }
  estimatedDocumentCount(options) { return this.count({}, options); }
  distinct(key, query, options) { return this._db._run(this._command("distinct", {key, query}, options)).values; }

  mapReduce(map, reduce, ...given) {
    const options = given.map(option => typeof option === "string" ? {out: option} : option);
    return new MapReduceResult(this._db, this._db._run(Object.assign({mapReduce: this._name, map, reduce}, ...options)));
  }

  aggregate(...given) {
    const [pipeline, {explain, ...options} = {}] = Array.isArray(given[0]) ? given : [given];
    const command = this._command("aggregate", {pipeline, cursor: {}}, options);
    if (explain) return this._db._run({explain: command, verbosity: __docfold_verbosity(explain)});
    const reply = this._db._run(command);
    return new DBCommandCursor(this._db, () => reply);
  }

  /** The reading methods, which give their plans instead. */
  explain(verbosity = "queryPlanner") {
    const planOf = query => query.explain(verbosity);
    return {
      find: (...given) => Object.assign(this.find(...given), {
        finish() { return planOf(this); },
        next() { return planOf(this); },
        shellPrint() { __docfold_show(planOf(this)); }
      }),
      count: filter => planOf(this.find(filter)),
      distinct: (key, filter) => planOf(this.find(filter)),
      aggregate: pipeline => this.aggregate(pipeline, {explain: verbosity})
    };
  }

  stats() { return this.runCommand("collStats"); }
  dataSize() { return this.stats().size; }
  storageSize() { return this.stats().storageSize; }
  totalIndexSize() { return this.stats().totalIndexSize; }

  exists() { return this._db.getCollectionInfos({name: this._name})[0] ?? null; }

  drop() {
    const reply = this.runCommand("drop");
    if (!reply.ok && reply.codeName !== "NamespaceNotFound") throw CommandError(reply);
    return reply.ok === 1;
  }

  renameCollection(name, dropTarget = false) {
    return this._db.adminCommand({renameCollection: this.getFullName(), to: `${this._db}.${name}`, dropTarget});
  }

  createIndexes(patterns, options) {
    if (typeof options !== "object") options = typeof options === "string" ? {name: options} : {unique: options};
    return this.runCommand("createIndexes", {indexes: patterns.map(key => Object.assign({key}, options))});
  }

  createIndex(pattern, options) { return this.createIndexes([pattern], options); }
  ensureIndex(pattern, options) { return this.createIndex(pattern, options); }
  dropIndex(index) { return this.runCommand("dropIndexes", {index}); }
  dropIndexes(index = "*") { return this._db._run(this._command("dropIndexes", {index})); }
  getIndexKeys() { return this.getIndexes().map(index => index.key); }

  getIndexes() {
    const reply = this.runCommand("listIndexes");
    if (!reply.ok && reply.codeName !== "NamespaceNotFound") throw CommandError(reply);
    return reply.ok ? reply.cursor.firstBatch : [];
  }
}
