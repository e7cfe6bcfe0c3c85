// Importing and exporting. The options are the program's flags, without their dashes.

/** Runs a native function whose messages speak of flags. */
function __docfold_with_files(native, request) {
  try {
    return native(request);
  } catch (error) {
    if (/--\w/.test(error.message)) error.message += ' (in a script, --name VALUE is the option {name: "VALUE"})';
    throw error;
  } finally {
    __docfold_clear_progress();
  }
}

/** The script's own documents that are being exported, and how many of them have been. */
var __docfold_exporting = {documents: [], taken: 0};

function __docfold_next_to_export() {
  return __docfold_exporting.documents.slice(__docfold_exporting.taken, __docfold_exporting.taken += 20).map(__docfold_as_document);
}

/** Writes the documents, and then those of the cursor that `rest.command` gives. */
function __docfold_export_to(path, options, documents, rest) {
  __docfold_exporting = {documents, taken: 0};
  try {
    return __docfold_with_files(__docfold_export, {path, options: __docfold_object(options), ...rest});
  } finally {
    __docfold_exporting = {documents: [], taken: 0};
  }
}

__docfold.methods(DBCollection.prototype, {
  import(paths, options) {
    if (this._db._session?._isOpen()) throw new Error("import cannot run in a transaction");
    return __docfold_with_files(__docfold_import, {ns: this.getFullName(), paths: [paths].flat(), options: __docfold_object(options)});
  },

  export(path, options) { return this.find().export(path, options); }
});

__docfold.methods(DBCommandCursor.prototype, {
  export(path, options) {
    if (this._all || this._db._session) return this.toArray().export(path, options);
    const isUnread = this._batch === null && this instanceof DBQuery;
    if (!isUnread) this.hasNext();
    const command = isUnread ? this._command() : this._id && {getMore: this._id, collection: this._source, batchSize: this._batchSize};
    const result = __docfold_export_to(path, options, isUnread ? [] : this._batch.slice(this._at), {db: this._db.getName(), command});
    Object.assign(this, {_batch: [], _at: 0, _id: null});
    return result;
  }
});

__docfold.methods(Array.prototype, {export(path, options) { return __docfold_export_to(path, options, this); }});
__docfold.methods(MapReduceResult.prototype, {export(path, options) { return this.find().export(path, options); }});
