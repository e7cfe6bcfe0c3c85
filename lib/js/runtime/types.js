// The parts of the BSON types that need no native code. The rest is in lib/js/standard/bson_library.cpp.
(function (global, methods) {
  "use strict";

  function DBRef(collection, id, database) {
    var reference = Object.assign(Object.create(DBRef.prototype), {$ref: collection, $id: id});
    if (database !== undefined) reference.$db = database;
    return reference;
  }
  methods(global, {DBRef: DBRef});
  methods(DBRef.prototype, {
    getCollection: function () { return this.$ref; },
    getRef: function () { return this.$ref; },
    getId: function () { return this.$id; },
    getDb: function () { return this.$db; },
    toString: function () {
      return "DBRef(" + [this.$ref, this.$id].concat(this.$db || []).map(tojsononeline).join(", ") + ")";
    }
  });

  [ObjectId, NumberLong, NumberInt, NumberDecimal, BinData, Timestamp, DBPointer, DBRef].forEach(function (type) {
    methods(type.prototype, {tojson: function () { return this.toString(); }});
  });
  [ObjectId, NumberLong, NumberInt, NumberDecimal, BinData, Timestamp, DBPointer, DBRef, Code].forEach(function (type) {
    __docfold.method(type.prototype, Symbol.toStringTag, "", type.name);
  });
  methods(Code.prototype, {
    tojson: function (indent, oneLine) {
      return tojson(this.scope ? {code: this.code, scope: this.scope} : {code: this.code}, indent, oneLine);
    }
  });

  function digits(number) { return /\("?([^")]*)/.exec(number.toString())[1]; }

  methods(ObjectId.prototype, {toJSON: function () { return {$oid: this.str}; }});
  methods(NumberLong.prototype, {toJSON: function () { return {$numberLong: digits(this)}; }});
  methods(NumberDecimal.prototype, {toJSON: function () { return {$numberDecimal: digits(this)}; }});
  methods(NumberInt.prototype, {toJSON: NumberInt.prototype.toNumber});
  methods(Timestamp.prototype, {toJSON: function () { return {$timestamp: {t: this.t, i: this.i}}; }});
  methods(BinData.prototype, {
    toJSON: function () { return {$binary: this.base64(), $type: this.type.toString(16).padStart(2, "0")}; }
  });
  [[MinKey, "$minKey"], [MaxKey, "$maxKey"]].forEach(function (extreme) {
    function text() { return '{ "' + extreme[1] + '" : 1 }'; }
    methods(extreme[0], {constructor: extreme[0], tojson: text, toString: text, toJSON: function () { return {[extreme[1]]: 1}; }});
    __docfold.method(extreme[0], Symbol.hasInstance, "", function (value) { return value === this; });
  });

  methods(ObjectId, {
    fromDate: function (date) { return ObjectId(Math.floor(date / 1000).toString(16).padStart(8, "0") + "0".repeat(16)); }
  });
})(this, __docfold.methods);
