// `db`. Like everything in this folder, it only builds commands and reshapes their replies.

/** The error that a failed command's reply stands for. */
function CommandError(reply) {
  return Object.assign(new Error(reply.errmsg), {ok: 0, code: reply.code, codeName: reply.codeName}, reply);
}

/** `stats` takes the unit of its sizes bare, or among options. */
function __docfold_stats_options(given) { return typeof given === "number" ? {scale: given} : __docfold_object(given); }

/** Lets `target.anything` be the collection that `open("anything")` gives. `this` in a method is then the proxy, and
    `_plain` spares the commonest calls its cost. */
function __docfold_with_collections(target, open) {
  return new Proxy(target, {
    get(object, name) {
      const own = object[name];
      return own !== undefined || typeof name !== "string" || name[0] === "_" || name === "toJSON" || name in object ? own : open(name);
    }
  });
}

class DB {
  constructor(name, session) {
    Object.defineProperties(this, {_name: {value: name}, _session: {value: session}, _collections: {value: new Map()}, _plain: {value: this}});
    return __docfold_with_collections(this, name => this.getCollection(name));
  }

  getName() { return this._name; }
  toString() { return this._name; }
  tojson() { return this._name; }
  getSiblingDB(name) { return new DB(name, this._session); }

  getCollection(name) {
    if (!this._collections.has(name)) this._collections.set(name, new DBCollection(this._plain, name));
    return this._collections.get(name);
  }

  /** Gives the reply, even to a command that failed. The helpers throw instead. */
  runCommand(command, fields, extra) {
    if (extra != null) throw new Error("runCommand does not support argument 3");
    if (typeof command === "string") command = {[command]: 1};
    if (fields != null) command = Object.assign({}, command, __docfold_object(fields));
    return __docfold_run(this._name, this._session ? this._session._within(command) : command);
  }

  adminCommand(command, fields) { return this.getSiblingDB("admin").runCommand(command, fields); }

  /** Runs a command, and throws if it fails. */
  _run(command, fields) {
    const reply = this._plain.runCommand(command, fields);
    if (!reply.ok) throw CommandError(reply);
    return reply;
  }

  getMongo() { return new Mongo(); }
  getSession() { return this._session; }
  getSisterDB(name) { return this.getSiblingDB(name); }
  version() { return __docfold_version; }
  stats(options) { return this._run({dbStats: 1}, __docfold_stats_options(options)); }
  createCollection(name, options) { return this._run({create: name}, options); }
  createView(name, viewOn, pipeline, options) { return this._run({create: name, viewOn, pipeline}, options); }
  createMapReduceView(name, source, map, reduce, options) { return this._run({createMapReduceView: name, source, map, reduce}, options); }
  createDesignViews(source, design, options) { return this._run({createDesignViews: source, design}, options); }
  aggregate(pipeline, options) { return new DBCollection(this._plain, 1).aggregate(pipeline, options); }
  dropDatabase(writeConcern) { return this._run({dropDatabase: 1, writeConcern}); }

  hello() { return this._run({hello: 1}); }
  isMaster() { return this._run({isMaster: 1}); }
  serverStatus(options) { return this._run({serverStatus: 1}, options); }
  /** Shares the store with drivers, and gives the URI. */
  serve() { return __docfold_serve(); }
  watch(pipeline, options) { return new ChangeStreamCursor(this, 1, pipeline, options); }
  serverBuildInfo() { return this._run({buildInfo: 1}); }

  getCollectionInfos(filter, nameOnly, authorizedCollections) {
    if (nameOnly === Object(nameOnly)) ({nameOnly, authorizedCollections} = __docfold_options(nameOnly, "nameOnly", "authorizedCollections"));
    return this._run({listCollections: 1, filter, nameOnly, authorizedCollections}).cursor.firstBatch;
  }

  getCollectionNames() { return this.getCollectionInfos().map(info => info.name); }

  loadServerScripts() {
    this.getCollection("system.js").find().forEach(({_id, value}) => {
      globalThis[_id] = value instanceof Code ? new Function(`return (${value.code}\n);`)() : value;
    });
  }
}

// The first two are also callbacks, as in `names.map(db.getCollection, db)`, and the last is under every helper.
__docfold_limit_arguments(DB, "getCollection", "getSiblingDB", "runCommand");
