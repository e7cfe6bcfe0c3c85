// Sessions, which exist to hold transactions.

class DriverSession {
  constructor() { Object.assign(this, {_id: {id: UUID()}, _number: 0, _state: "idle"}); }

  getDatabase(name) { return new DB(name, this); }
  getSessionId() { return this._id; }
  tojson() { return `session ${tojson(this._id)}`; }

  startTransaction() {
    if (this._state !== "idle") throw new Error("Transaction already in progress on this session.");
    this._number++;
    this._state = "starting";
  }

  /** The command, as a part of the transaction if there is one. */
  _within(command) {
    if (this._state === "idle") return command;
    const startTransaction = this._state === "starting";
    this._state = "running";
    return Object.assign({}, command, {lsid: this._id, txnNumber: this._number, autocommit: false, startTransaction});
  }

  _end(name) {
    if (this._state === "idle") throw new Error("There is no active transaction on this session.");
    const command = this._within({[name]: 1});
    this._state = "idle";
    return __docfold_run("admin", command);
  }

  commitTransaction() {
    const reply = this._end("commitTransaction");
    if (!reply.ok) throw CommandError(reply);
  }

  abortTransaction() { this._end("abortTransaction"); }
  endSession() { if (this._state !== "idle") this.abortTransaction(); }

  withTransaction(action) {
    this.startTransaction();
    try {
      const result = action(this);
      this.commitTransaction();
      return result;
    } finally {
      this.endSession();
    }
  }
}

/** What `db.getMongo()` gives. */
class Mongo {
  getDB(name) { return new DB(name); }
  getDBs() { return new DB("admin")._run({listDatabases: 1}); }
  getDBNames() { return this.getDBs().databases.map(database => database.name); }
  startSession() { return new DriverSession(); }
  tojson() { return "an embedded docfold store"; }
}
