// The globals of mongosh. Its types are other names for those of the `mongo` shell.

function use(name) {
  if (typeof name !== "string") throw new Error("use needs the name of a database");
  db.getSiblingDB(name)._run({ping: 1});
  db = db.getSiblingDB(name);
  return `switched to db ${db}`;
}

var exit = quit, bsonsize = Object.bsonsize;

(function (methods) {
  /** `prototype` is that of the values that it makes. */
  function constructorFor(name, prototype, ...statics) {
    const make = spelling => function (...given) { return __docfold_construct(spelling, given); };
    const type = Object.assign(make(name), {prototype});
    for (const each of statics) type[each] = make(`${name}.${each}`);
    return type;
  }

  methods(globalThis, {
    Int32: NumberInt,
    Long: constructorFor("Long", NumberLong.prototype, "fromString", "fromNumber", "fromInt", "fromBits"),
    Decimal128: constructorFor("Decimal128", NumberDecimal.prototype, "fromString"),
    Binary: constructorFor("Binary", BinData.prototype, "createFromBase64", "createFromHexString"),
    BSONRegExp: constructorFor("BSONRegExp", RegExp.prototype),
    Buffer: {from: (...given) => __docfold_construct("Buffer.from", given)},
    Double: function Double(given) {
      const number = __docfold_construct("Double", [given]);
      return this instanceof Double ? new Number(number) : number;
    }
  });

  methods(ObjectId, {
    createFromHexString: hex => ObjectId(hex),
    createFromTime: seconds => ObjectId.fromDate(seconds * 1000),
    isValid: given => given instanceof ObjectId || (typeof given === "string" && /^[0-9a-f]{24}$/i.test(given))
  });
  methods(BinData.prototype, {toHexString() { return this.hex(); }});
  for (const name of ["add", "subtract", "multiply"]) {
    methods(NumberLong.prototype, {[name](other) { return globalThis[`__docfold_long_${name}`](this, NumberLong(other)); }});
  }
  methods(NumberLong.prototype, {
    equals(other) { return this.compare(NumberLong(other)) === 0; },
    lessThan(other) { return this.compare(NumberLong(other)) < 0; },
    greaterThan(other) { return this.compare(NumberLong(other)) > 0; }
  });

  const isRelaxed = options => __docfold_options(options, "relaxed").relaxed !== false;

  /** In relaxed mode, a whole number stays a Long only if a double would change it. */
  function withPlainNumbers(value) {
    if (value instanceof NumberLong) return Number.isSafeInteger(value.toNumber()) ? value.toNumber() : value;
    if (Array.isArray(value) || __docfold_is_plain(value)) {
      for (const name of Object.keys(value)) __docfold.put(value, name, withPlainNumbers(value[name]));
    }
    return value;
  }

  const EJSON = {
    serialize: (value, options) => JSON.parse(__docfold_to_ejson(value, isRelaxed(options))),
    deserialize: (value, options) => EJSON.parse(JSON.stringify(value), options),

    parse(text, options) {
      const value = __docfold_from_ejson(text);
      return isRelaxed(options) ? withPlainNumbers(value) : value;
    },

    /** The options may come in the place of the replacer or the indent. */
    stringify(value, replacer, indent, options) {
      if (__docfold_is_plain(replacer)) [options, replacer] = [replacer, null];
      if (__docfold_is_plain(indent)) [options, indent] = [indent, 0];
      return JSON.stringify(EJSON.serialize(value, options), replacer, indent);
    }
  };
  methods(globalThis, {EJSON});
  methods(console, {debug: console.log, table: rows => Array.from(rows).table()});
})(__docfold.methods);
