// Change streams.

/** What `watch` gives. As in mongosh, `hasNext` and `next` wait for an event, and `tryNext` gives null if none comes. */
class ChangeStreamCursor extends DBCommandCursor {
  constructor(db, source, pipeline = [], options = {}) {
    if (!Array.isArray(pipeline)) [pipeline, options] = [[], pipeline];
    const {batchSize, maxAwaitTimeMS = 1000, ...stage} = __docfold_object(options);
    super(db, null);
    this.batchSize(batchSize)._patience = maxAwaitTimeMS;
    this._take(db._run({aggregate: source, pipeline: [{$changeStream: stage}, ...pipeline], cursor: {batchSize: 0}}));
  }

  _take(reply) {
    super._take(reply);
    this._tokenBeforeBatch = this._tokenAfterBatch;
    this._tokenAfterBatch = reply.cursor.postBatchResumeToken;
  }

  /** Asks once, if no event is at hand. */
  _poll() {
    if (this._at === this._batch.length && this._id !== null)
      this._take(this._db._run({getMore: this._id, collection: this._source, batchSize: this._batchSize, maxTimeMS: this._patience}));
    return this._at < this._batch.length;
  }

  hasNext() {
    while (!this._poll() && this._id !== null);
    return this._at < this._batch.length;
  }

  tryNext() { return this._poll() ? this.next() : null; }

  getResumeToken() {
    if (this._at === this._batch.length) return this._tokenAfterBatch;
    return this._at > 0 ? this._batch[this._at - 1]._id : this._tokenBeforeBatch;
  }

  close() {
    const token = this.getResumeToken();
    super.close();
    this._tokenAfterBatch = token;
  }

  isClosed() { return this._id === null && this._at === this._batch.length; }
  isExhausted() { return this.isClosed(); }
  tojson() { return `a change stream on ${this._source === "$cmd.aggregate" ? this._db : this._source}`; }
}
