// Writing, in both generations of the API. Every form comes down to `BulkWrite`.

class WriteError extends Error {
  constructor(failure) {
    super(failure.errmsg);
    __docfold.method(this, "name", "", "WriteError");
    Object.assign(this, failure);
  }

  getOperation() { return this.op; }
  tojson(indent, oneLine) { return tojson({...this}, indent, oneLine); }
}

class WriteResult {
  constructor(fields) { Object.assign(this, fields); }

  hasWriteError() { return this.writeError !== undefined; }
  getWriteError() { return this.writeError ?? null; }
  getUpsertedId() { return this._id === undefined ? null : {index: 0, _id: this._id}; }
  hasWriteConcernError() { return false; }
  toString() { return `WriteResult(${tojson(this)})`; }
  shellPrint() { print(this); }
}

class BulkWriteResult {
  constructor() {
    this.writeErrors = [];
    this.writeConcernErrors = [];
    this.nInserted = 0;
    this.nUpserted = 0;
    this.nMatched = 0;
    this.nModified = 0;
    this.nRemoved = 0;
    this.upserted = [];
  }

  hasWriteErrors() { return this.writeErrors.length > 0; }
  getWriteErrors() { return this.writeErrors; }
  getWriteErrorAt(index) { return this.writeErrors[index]; }
  getWriteErrorCount() { return this.writeErrors.length; }
  getUpsertedIds() { return this.upserted; }
  getUpsertedIdAt(index) { return this.upserted[index]; }
  hasWriteConcernError() { return false; }
  toString() { return `BulkWriteResult(${tojson(this)})`; }
  shellPrint() { print(this); }
}

class BulkWriteError extends Error {
  constructor(result) {
    super(`write error at item ${result.writeErrors[0].index}: ${result.writeErrors[0].errmsg}`);
    __docfold.methods(this, {name: "BulkWriteError", code: result.writeErrors[0].code});
    Object.assign(this, result);
    for (const name of Object.getOwnPropertyNames(BulkWriteResult.prototype)) {
      if (/^(get|has)/.test(name)) __docfold.method(this, name, "", result[name]);
    }
  }

  tojson(indent, oneLine) { return tojson({...this}, indent, oneLine); }
}

const __docfold_operation_fields = {
  insertOne: ["document"],
  deleteOne: ["filter", "hint", "collation"],
  deleteMany: ["filter", "hint", "collation"],
  updateOne: ["filter", "update", "upsert", "arrayFilters", "hint", "collation", "sort"],
  updateMany: ["filter", "update", "upsert", "arrayFilters", "hint", "collation"],
  replaceOne: ["filter", "replacement", "upsert", "hint", "collation", "sort"]
};

/** Statements for one collection, sent as few commands as their kinds and sizes allow. */
class BulkWrite {
  /** Of the options, it takes those that are for the commands, and not for one statement. */
  constructor(collection, {ordered, writeConcern, w, maxTimeMS, bypassDocumentValidation, let: variables}, wantsIds) {
    this._collection = collection._plain;
    this._ordered = ordered ?? true;
    this._wantsIds = wantsIds;
    this._maxTimeMS = maxTimeMS;
    this._bypasses = bypassDocumentValidation;
    this._variables = variables;
    this._batches = [];
    this._count = 0;
    this._writeConcern = w == null ? writeConcern : {w};
  }

  /** `kind` is the name of a command. */
  _add(kind, statement) {
    let batch = this._batches[this._batches.length - 1];
    if (!batch || batch.kind !== kind || batch.statements.length === 10000) this._batches.push(batch = {kind, first: this._count, statements: []});
    batch.statements.push(statement);
    this._count++;
    return this;
  }

  _insertAll(documents) {
    for (let at = 0; at < documents.length; at += 10000) {
      this._batches.push({kind: "insert", first: this._count + at, statements: documents.slice(at, at + 10000)});
    }
    this._count += documents.length;
    return this;
  }

  _update(filter, update, {upsert, multi, arrayFilters, hint, collation, sort}) {
    return this._add("update", {q: this._collection._filter(filter), u: update, upsert, multi, arrayFilters, hint, collation, sort});
  }

  _delete(filter, justOne, {collation, hint}) { return this._add("delete", {q: this._collection._filter(filter), limit: justOne ? 1 : 0, collation, hint}); }

  /** One entry of `bulkWrite`, as the script wrote it. */
  _entry(entry) {
    const [name, ...others] = Object.keys(entry);
    if (others.length > 0) throw new Error(`each entry of bulkWrite is one operation, but this has ${name} and ${others[0]}`);
    if (!__docfold_operation_fields.hasOwnProperty(name)) throw new Error(`bulkWrite has no operation ${name}`);
    return this._operation(name, __docfold_options(entry[name], ...__docfold_operation_fields[name]));
  }

  /** An operation such as "updateOne", whose name says what form its update must have. */
  _operation(name, fields) {
    const {document, filter, update, replacement} = fields;
    if (name === "insertOne") return this._add("insert", document);
    __docfold_require_filter(name, filter);
    if (name === "deleteOne" || name === "deleteMany") return this._delete(filter, name === "deleteOne", fields);
    __docfold_check_update(name === "replaceOne" ? replacement : update, name === "replaceOne");
    return this._update(filter, update ?? replacement, {...fields, multi: name === "updateMany"});
  }

  _send({kind, first, statements}, result) {
    const command = {[kind]: this._collection._name, [kind === "insert" ? "documents" : kind + "s"]: statements, ordered: this._ordered};
    if (kind === "insert") command.returnIds = this._wantsIds;
    if (this._writeConcern != null) command.writeConcern = this._writeConcern;
    if (this._maxTimeMS != null) command.maxTimeMS = this._maxTimeMS;
    if (this._bypasses != null) command.bypassDocumentValidation = this._bypasses;
    if (this._variables != null && kind !== "insert") command.let = this._variables;
    let reply;
    try {
      reply = this._collection._db._run(command);
    } catch (error) {
      if (error.code !== 10334 || statements.length === 1) throw error;
      const half = statements.length >> 1;  // too large for one command
      return this._send({kind, first, statements: statements.slice(0, half)}, result) &&
             this._send({kind, first: first + half, statements: statements.slice(half)}, result);
    }
    const upserted = reply.upserted || [];
    result[kind === "insert" ? "nInserted" : kind === "update" ? "nMatched" : "nRemoved"] += reply.n - upserted.length;
    result.nModified += reply.nModified || 0;
    result.nUpserted += upserted.length;
    for (const {index, _id} of upserted) result.upserted.push({index: first + index, _id});
    if (reply.insertedIds) reply.insertedIds.forEach((id, index) => { this._ids[first + index] = id; });
    for (const failure of reply.writeErrors || []) {
      result.writeErrors.push(new WriteError({...failure, index: first + failure.index, op: statements[failure.index]}));
    }
    return !(reply.writeErrors && this._ordered);
  }

  /** Gives the result, with any write errors in it. */
  _run() {
    if (this._ids) throw new Error("a bulk operation can be executed only once");
    this._ids = [];
    const result = new BulkWriteResult();
    this._batches.every(batch => this._send(batch, result));
    DB._lastWrite = result;
    return result;
  }

  /** For the old API, which returns errors. */
  _legacy(...counts) {
    const result = this._run(), shown = {};
    for (const name of counts) shown[name] = result[name];
    if (result.nUpserted > 0) shown._id = result.upserted[0]._id;
    if (result.hasWriteErrors()) {
      const {code, errmsg, keyPattern, keyValue} = result.writeErrors[0];
      shown.writeError = {code, errmsg};
      __docfold.methods(shown.writeError, {keyPattern, keyValue});  // hidden, so that it prints as in `mongo`
    }
    return new WriteResult(shown);
  }

  /** For the new API, which throws them. */
  _single() {
    const result = this._run();
    if (result.hasWriteErrors()) throw result.writeErrors[0];
    return result;
  }

  insert(document) { this._add("insert", document); }

  find(filter) {
    __docfold_require_filter("find", filter);
    const fields = {filter};
    const add = (name, more) => { this._operation(name, {...fields, ...more}); };
    return {
      upsert() { fields.upsert = true; return this; },
      arrayFilters(arrayFilters) { fields.arrayFilters = arrayFilters; return this; },
      collation(collation) { fields.collation = collation; return this; },
      hint(hint) { fields.hint = hint; return this; },
      update: update => add("updateMany", {update}),
      updateOne: update => __docfold_has_operators(update) ? add("updateOne", {update}) : add("replaceOne", {replacement: update}),
      replaceOne: replacement => add("replaceOne", {replacement}),
      remove: () => add("deleteMany"),
      removeOne: () => add("deleteOne")
    };
  }

  execute(writeConcern) {
    this._writeConcern = writeConcern ?? this._writeConcern;
    const result = this._run();
    if (result.hasWriteErrors()) throw new BulkWriteError(result);
    return result;
  }

  tojson(indent, oneLine) {
    const count = kind => this._batches.reduce((sum, batch) => sum + (batch.kind === kind ? batch.statements.length : 0), 0);
    return tojson({nInsertOps: count("insert"), nUpdateOps: count("update"), nRemoveOps: count("delete"), nBatches: this._batches.length}, indent, oneLine);
  }
}

function __docfold_has_operators(update) { return Array.isArray(update) || String(Object.keys(update)[0])[0] === "$"; }

function __docfold_check_update(update, replaces) {
  if (update !== Object(update)) throw new Error(`the ${replaces ? "replacement" : "update"} must be an object`);
  if (__docfold_has_operators(update) !== replaces) return;
  throw new Error(replaces ? "the replace operation document must not contain atomic operators" : "the update operation document must contain atomic operators");
}

/** Also takes those that any write may have. Every write is synced. */
function __docfold_write_options(given, ...known) {
  if (given == null) return {};
  return __docfold_options(given, "writeConcern", "w", "j", "wtimeout", "bypassDocumentValidation", "comment", "maxTimeMS", ...known);
}

__docfold.methods(DBCollection.prototype, {
  initializeOrderedBulkOp() { return new BulkWrite(this, {ordered: true}); },
  initializeUnorderedBulkOp() { return new BulkWrite(this, {ordered: false}); },

  insert(given, options) {
    if (given !== Object(given)) throw new Error("no object passed to insert!");
    const bulk = new BulkWrite(this, __docfold_write_options(options, "ordered"));
    return Array.isArray(given) ? bulk._insertAll(given)._run() : bulk._add("insert", given)._legacy("nInserted");
  },

  save(document, options) {
    if (document !== Object(document)) throw new Error("can't save something that is not a document");
    if (document._id !== undefined) return this.update({_id: document._id}, document, {...__docfold_write_options(options), upsert: true});
    document._id = ObjectId();
    return this.insert(document, options);
  },

  update(filter, update, upsert, multi) {
    __docfold_require_filter("update", filter);
    if (update !== Object(update)) throw new Error("update needs a query and an object");
    const hasOptions = upsert === Object(upsert);
    if (hasOptions && multi != null) throw new Error("update takes multi among its options, and not after them");
    const options = hasOptions ? __docfold_write_options(upsert, "upsert", "multi", "arrayFilters", "hint", "collation", "let") : {upsert, multi};
    return new BulkWrite(this, options)._update(filter, update, options)._legacy("nMatched", "nUpserted", "nModified");
  },

  remove(filter, justOne) {
    __docfold_require_filter("remove", filter);
    const options = justOne === Object(justOne) ? __docfold_write_options(justOne, "justOne", "collation", "let") : {justOne};
    return new BulkWrite(this, options)._delete(filter, options.justOne, options)._legacy("nRemoved");
  },

  insertOne(document, options) {
    const bulk = new BulkWrite(this, __docfold_write_options(options), true)._add("insert", document);
    bulk._single();
    return {acknowledged: true, insertedId: bulk._ids[0]};
  },

  insertMany(documents, options) {
    if (!Array.isArray(documents)) throw new Error("insertMany needs an array of documents");
    const bulk = new BulkWrite(this, __docfold_write_options(options, "ordered"), true)._insertAll(documents);
    bulk.execute();
    return {acknowledged: true, insertedIds: bulk._ids};
  },

  _updateWith(name, fields, given) {
    const options = __docfold_write_options(given, "upsert", "arrayFilters", "hint", "collation", "let", "sort");
    const result = new BulkWrite(this, options)._operation(name, Object.assign(fields, options))._single();
    const shown = {acknowledged: true, matchedCount: result.nMatched, modifiedCount: result.nModified};
    __docfold.methods(shown, {upsertedCount: result.nUpserted, insertedId: result.upserted[0]?._id ?? null});  // mongosh's, and hidden
    return result.nUpserted > 0 ? Object.assign(shown, {upsertedId: result.upserted[0]._id}) : shown;
  },

  updateOne(filter, update, options) { return this._updateWith("updateOne", {filter, update}, options); },
  updateMany(filter, update, options) { return this._updateWith("updateMany", {filter, update}, options); },
  replaceOne(filter, replacement, options) { return this._updateWith("replaceOne", {filter, replacement}, options); },

  _deleteWith(name, filter, given) {
    const options = __docfold_write_options(given, "hint", "collation", "let");
    return {acknowledged: true, deletedCount: new BulkWrite(this, options)._operation(name, {filter, ...options})._single().nRemoved};
  },

  deleteOne(filter, options) { return this._deleteWith("deleteOne", filter, options); },
  deleteMany(filter, options) { return this._deleteWith("deleteMany", filter, options); },

  bulkWrite(operations, options) {
    const bulk = new BulkWrite(this, __docfold_write_options(options, "ordered", "let"), true);
    for (const entry of operations) bulk._entry(entry);
    const result = bulk.execute();
    const shown = {
      acknowledged: true,
      deletedCount: result.nRemoved,
      insertedCount: result.nInserted,
      matchedCount: result.nMatched,
      upsertedCount: result.nUpserted,
      insertedIds: {...bulk._ids},
      upsertedIds: Object.fromEntries(result.upserted.map(({index, _id}) => [index, _id]))
    };
    __docfold.methods(shown, {modifiedCount: result.nModified});
    return shown;
  },

  findAndModify(options) { return this._run("findAndModify", {}, options).value; },

  _findOneAnd(name, query, change, given) {
    __docfold_require_filter(name, query);
    const {projection, returnNewDocument, returnDocument, includeResultMetadata, ...options} = __docfold_object(given);
    if (returnDocument != null && returnDocument !== "before" && returnDocument !== "after") throw new Error('returnDocument is "before" or "after"');
    const returnsNew = returnDocument == null ? returnNewDocument : returnDocument === "after";
    const reply = this._run("findAndModify", {query, ...change, fields: projection, new: returnsNew}, options);
    return includeResultMetadata ? reply : reply.value;
  },

  findOneAndDelete(filter, options) { return this._findOneAnd("findOneAndDelete", filter, {remove: true}, options); },

  findOneAndUpdate(filter, update, options) {
    __docfold_check_update(update, false);
    return this._findOneAnd("findOneAndUpdate", filter, {update}, options);
  },

  findOneAndReplace(filter, update, options) {
    __docfold_check_update(update, true);
    return this._findOneAnd("findOneAndReplace", filter, {update}, options);
  }
});

__docfold_limit_arguments(BulkWrite);
__docfold_limit_arguments(DBCollection, "mapReduce", "aggregate", "getCollection");

__docfold.methods(DB.prototype, {
  getLastErrorObj(w) {
    if (w != null) this._run({ping: 1, writeConcern: {w}});
    const {nMatched, nUpserted, nRemoved, writeErrors: [failure]} = DB._lastWrite ?? new BulkWriteResult();
    return {err: failure?.errmsg ?? null, ...(failure && {code: failure.code}), n: nMatched + nUpserted + nRemoved, ok: 1};
  },

  getLastError(w) { return this.getLastErrorObj(w).err; }
});
