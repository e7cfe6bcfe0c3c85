__docfold.methods(DBCollection.prototype, {
  insert(documents) { return this._db._run({insert: this._name, documents: [].concat(documents)}); },
  insertOne(d) { return this.insert(d); },
  insertMany(d) { return this.insert(d); },
});
