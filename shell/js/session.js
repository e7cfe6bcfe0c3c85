// Sessions, which exist to hold transactions.

/**
 * Takes the options of a session or a transaction. Whatever they ask for, reads are consistent and a commit is durable
 * and does not wait, but a write concern that needs replicas is refused.
 */
function __docfold_check_session_options(given, ...known) {
  const {writeConcern} = __docfold_options(given, "readConcern", "readPreference", "writeConcern", ...known);
  if (writeConcern != null) new DB("admin")._run({ping: 1, writeConcern});
}

class DriverSession {
  /** The state of its latest transaction is "none", "starting", "running" or "committing", which it then stays in. */
  constructor() { Object.assign(this, {_id: {id: UUID()}, _number: 0, _state: "none"}); }

  getDatabase(name) { return new DB(name, this); }
  getSessionId() { return this._id; }
  tojson() { return `session ${tojson(this._id)}`; }

  _isOpen() { return this._state === "starting" || this._state === "running"; }

  startTransaction(options) {
    if (this._isOpen()) throw new Error("Transaction already in progress on this session.");
    __docfold_check_session_options(options, "maxCommitTimeMS");
    this._number++;
    this._state = "starting";
  }

  _mark(command) {
    const startTransaction = this._state === "starting";
    return Object.assign({}, command, {lsid: this._id, txnNumber: this._number, autocommit: false, startTransaction});
  }

  /** The command, as a part of the transaction if there is one. */
  _within(command) {
    if (!this._isOpen()) return command;
    const marked = this._mark(command);
    this._state = "running";
    return marked;
  }

  _end(name, nextState) {
    const command = this._mark({[name]: 1});
    this._state = nextState;
    return __docfold_run("admin", command);
  }

  /** If it is repeated, it answers as it did the first time. */
  commitTransaction() {
    if (this._state === "none") throw new Error("There is no active transaction on this session.");
    const reply = this._end("commitTransaction", "committing");
    if (!reply.ok) throw CommandError(reply);
  }

  /** The command fails only if an error has aborted the transaction already. */
  abortTransaction() {
    if (!this._isOpen()) throw new Error("There is no active transaction on this session.");
    this._end("abortTransaction", "none");
  }

  endSession() {
    this._state = "none";
    new DB("admin")._run({endSessions: [this._id]});
  }

  /** Runs the action again after a conflict, for up to two minutes, as drivers do. */
  withTransaction(action, options) {
    for (const deadline = Date.now() + 120000; ;) {
      this.startTransaction(options);
      try {
        const result = __docfold_loop.await(action(this));
        if (this._isOpen()) this.commitTransaction();
        return result;
      } catch (error) {
        if (error?.code !== 112 || !error.errorLabels?.includes("TransientTransactionError") || Date.now() > deadline) throw error;
      } finally {
        if (this._isOpen()) this.abortTransaction();
      }
    }
  }
}

/** What `db.getMongo()` gives. */
class Mongo {
  getDB(name) { return new DB(name); }
  getDBs() { return new DB("admin")._run({listDatabases: 1}); }
  getDBNames() { return this.getDBs().databases.map(database => database.name); }
  tojson() { return "an embedded docfold store"; }

  startSession(options) {
    __docfold_check_session_options(options, "causalConsistency", "retryWrites");
    return new DriverSession();
  }
}

__docfold_limit_arguments(DriverSession);
__docfold_limit_arguments(Mongo, "getDB");
