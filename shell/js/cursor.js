// Cursors.

/** Few enough that their objects stay in the processor's cache. */
const __docfold_batchSize = 50;

/** Gives an array the methods that read a cursor. */
function __docfold_as_cursor(items) {
  let at = 0;
  __docfold.methods(items, {
    hasNext: () => at < items.length,
    tryNext: () => items.hasNext() ? items[at++] : null,
    next() {
      if (!items.hasNext()) throw new Error("the cursor has no more documents");
      return items[at++];
    },
    toArray: () => items.slice(at),
    itcount: () => items.length - at,
    pretty: () => items,
    close() { at = items.length; },
    map: (...given) => __docfold_as_cursor(Array.prototype.map.apply(items, given))
  });
  return items;
}

/** Reads the batches of the reply that `open` gives when it is first needed. */
class DBCommandCursor {
  constructor(db, open) {
    Object.assign(this, {_db: db, _open: open, _batch: null, _at: 0, _id: null, _source: null, _batchSize: __docfold_batchSize});
  }

  _take(reply) {
    this._batch = reply.cursor.firstBatch || reply.cursor.nextBatch;
    this._at = 0;
    this._id = reply.cursor.id == 0 ? null : reply.cursor.id;
    this._source = reply.cursor.ns.slice(reply.cursor.ns.indexOf(".") + 1);
  }

  hasNext() {
    if (this._batch === null) this._take(this._open());
    while (this._at === this._batch.length && this._id !== null) {
      this._take(this._db._run({getMore: this._id, collection: this._source, batchSize: this._batchSize}));
    }
    return this._at < this._batch.length;
  }

  next() {
    if (!this.hasNext()) throw new Error("the cursor has no more documents");
    return this._batch[this._at++];
  }

  forEach(visit) { while (this.hasNext()) visit(this._batch[this._at++]); }

  _collect(convert) {
    const results = [];
    while (this.hasNext()) results.push(convert(this._batch[this._at++]));
    return results;
  }

  /** `mongo` gives an array, and mongosh a cursor. This is both. */
  map(convert) { return __docfold_as_cursor(this._collect(convert)); }
  tryNext() { return this.hasNext() ? this.next() : null; }
  toArray() { return this._all || (this._all = this._collect(document => document)); }
  arrayAccess(index) { return this.toArray()[index]; }
  length() { return this.toArray().length; }

  itcount() {
    let count = 0;
    this.forEach(() => { count++; });
    return count;
  }

  close() {
    if (this._id !== null) this._db._run({killCursors: this._source, cursors: [this._id]});
    Object.assign(this, {_batch: [], _at: 0, _id: null});
  }

  batchSize(size) { return Object.assign(this, {_batchSize: size || __docfold_batchSize}); }
  pretty() { return Object.assign(this, {_pretty: true}); }
  objsLeftInBatch() { return this.hasNext() ? this._batch.length - this._at : 0; }
  isExhausted() { return !this.hasNext(); }
  isClosed() { return this._batch !== null && this._id === null; }

  [Symbol.iterator]() { return __docfold.iterator(() => this.hasNext() ? {value: this.next(), done: false} : {done: true}); }
}

// These two run for each document.
__docfold_limit_arguments(DBCommandCursor, "hasNext", "next");

function __docfold_verbosity(given) { return typeof given === "string" ? given : given ? "allPlansExecution" : "queryPlanner"; }

/** What `find` gives. It can be refined until it is first read. */
class DBQuery extends DBCommandCursor {
  constructor(collection, command) {
    super(collection._db, () => this._db._run(this._command()));
    this._collection = collection;
    this._options = command;

    // The proxy is for `cursor[3]`. Methods run on the cursor itself, where they don't pay for it.
    const onCursor = method => (...given) => {
      const result = method.apply(this, given);
      return result === this ? indexable : result;
    };
    const indexable = new Proxy(this, {
      get: (cursor, name) => {
        const found = cursor[name];
        if (typeof found === "function" && name !== "constructor") return onCursor(found);
        return found === undefined && /^\d+$/.test(String(name)) ? cursor.toArray()[name] : found;
      }
    });
    return indexable;
  }

  _command() { return Object.assign({find: this._collection._name, batchSize: this._batchSize}, this._options); }

  _with(options) {
    if (this._batch !== null) throw new Error("query already executed");
    Object.assign(this._options, options);
    return this;
  }

  sort(sort) { return this._with({sort}); }
  skip(skip) { return this._with({skip}); }
  limit(limit) { return this._with({limit: Math.abs(limit || 0)}); }
  hint(hint) { return this._with({hint}); }
  maxTimeMS(maxTimeMS) { return this._with({maxTimeMS}); }
  comment(comment) { return this._with({comment}); }
  projection(projection) { return this._with({projection}); }
  collation(collation) { return this._with({collation}); }
  project(projection) { return this._with({projection}); }
  allowDiskUse(allowDiskUse = true) { return this._with({allowDiskUse}); }
  allowPartialResults() { return this._with({allowPartialResults: true}); }
  noCursorTimeout() { return this._with({noCursorTimeout: true}); }
  readConcern(level) { return this._with({readConcern: {level}}); }
  readPref(mode, tags, hedge) { return this._with({$readPreference: {mode, tags, hedge}}); }
  readOnly() { return this; }

  // The command refuses these by name.
  min(min) { return this._with({min}); }
  max(max) { return this._with({max}); }
  returnKey(returnKey = true) { return this._with({returnKey}); }
  showRecordId() { return this._with({showRecordId: true}); }
  tailable(awaitData) { return this._with({tailable: true, awaitData}); }

  count(applySkipAndLimit) {
    // What only shapes, orders or delivers the documents cannot change their number.
    const {filter, skip, limit, projection, sort, batchSize, noCursorTimeout, allowDiskUse, allowPartialResults, ...others} = this._options;
    if (typeof applySkipAndLimit === "object" && applySkipAndLimit !== null) throw new Error("count takes true or false");
    return this._collection.count(filter, applySkipAndLimit ? {skip, limit, ...others} : others);
  }

  explain(verbosity) { return this._db._run({explain: this._command(), verbosity: __docfold_verbosity(verbosity)}); }
  clone() { return new DBQuery(this._collection, Object.assign({}, this._options)).batchSize(this._batchSize); }
  size() { return this.count(true); }
  countReturn() { return this.count(true); }
  toString() { return `DBQuery: ${this._collection} -> ${tojson(this._options.filter)}`; }
  tojson() { return this.toString(); }
}

__docfold_limit_arguments(DBQuery);
