// `db`. Like everything in this folder, it only builds commands and reshapes their replies.

/** The error that a failed command's reply stands for. */
function CommandError(reply) {
  return Object.assign(new Error(reply.errmsg), {ok: 0, code: reply.code, codeName: reply.codeName, errmsg: reply.errmsg});
}

/** Lets `target.anything` be the collection that `open("anything")` gives. */
function __docfold_with_collections(target, open) {
  return new Proxy(target, {
    get: (object, name) => typeof name !== "string" || name in object || name[0] === "_" || name === "toJSON" ? object[name] : open(name)
  });
}

class DB {
  constructor(name, session) {
    Object.defineProperties(this, {_name: {value: name}, _session: {value: session}, _collections: {value: new Map()}});
    return __docfold_with_collections(this, name => this.getCollection(name));
  }

  getName() { return this._name; }
  toString() { return this._name; }
  tojson() { return this._name; }
  getSiblingDB(name) { return new DB(name, this._session); }

  getCollection(name) {
    if (!this._collections.has(name)) this._collections.set(name, new DBCollection(this, name));
    return this._collections.get(name);
  }

  runCommand(command, extra) {
    if (typeof command === "string") command = Object.assign({[command]: 1}, extra);
    return __docfold_run(this._name, this._session ? this._session._within(command) : command);
  }

  adminCommand(command) { return this.getSiblingDB("admin").runCommand(command); }

  /** Runs a command, and throws if it fails. */
  _run(command) {
    const reply = this.runCommand(command);
    if (!reply.ok) throw CommandError(reply);
    return reply;
  }

  getMongo() { return new Mongo(); }
  getSession() { return this._session; }
  getSisterDB(name) { return this.getSiblingDB(name); }
  version() { return __docfold_version; }
  stats() { return this.runCommand({dbStats: 1}); }
  createCollection(name, options) { return this.runCommand(Object.assign({create: name}, options)); }
  createView(name, viewOn, pipeline) { return this.runCommand({create: name, viewOn, pipeline}); }
  createMapReduceView(name, source, map, reduce, options) {
    return this._run(Object.assign({createMapReduceView: name, source, map, reduce}, options));
  }
  dropDatabase() { return this.runCommand({dropDatabase: 1}); }
  getCollectionInfos(filter) { return this._run({listCollections: 1, filter}).cursor.firstBatch; }
  getCollectionNames() { return this.getCollectionInfos().map(info => info.name); }

  loadServerScripts() {
    this.getCollection("system.js").find().forEach(({_id, value}) => {
      globalThis[_id] = value instanceof Code ? new Function(`return (${value.code}\n);`)() : value;
    });
  }
}
