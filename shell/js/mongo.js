// The smaller helpers of the `mongo` shell, for scripts. Those that jobs have too are in lib/js/runtime/helpers.js.

const Random = {
  _state: 0,
  srand(seed) { Random._state = seed >>> 0; },
  setRandomSeed(seed) { Random.srand(seed ?? Date.now()); },

  /** A linear congruential generator, so that a seed repeats its numbers. They are not those of `mongo`. */
  rand() { return (Random._state = (Math.imul(Random._state, 1664525) + 1013904223) >>> 0) / 2 ** 32; },
  randInt(limit) { return Math.floor(Random.rand() * limit); },
  genExp(mean) { return -Math.log(1 - Random.rand()) * mean; },
  genNormal(mean, deviation) { return mean + deviation * Math.sqrt(Random.genExp(2)) * Math.cos(2 * Math.PI * Random.rand()); }
};

function compare(a, b) { return a == b ? 0 : a < b ? -1 : 1; }
function compareOn(field) { return (a, b) => compare(a[field], b[field]); }
function timestampCmp(a, b) { return bsonWoCompare(a, b); }

__docfold.methods(DBRef.prototype, {
  fetch() { return db.getSiblingDB(this.$db ?? db.getName()).getCollection(this.$ref).findOne({_id: this.$id}); }
});

__docfold.methods(Array, {
  fetchRefs: (references, collection) => references.filter(each => !collection || each.$ref == collection).map(each => each.fetch())
});

// SpiderMonkey has `Array.map(list, convert)` and its kin.
"concat every filter forEach indexOf join lastIndexOf map pop push reduce reduceRight reverse shift slice some sort splice unshift".split(" ").forEach(name => {
  __docfold.methods(Array, {[name]: (list, ...given) => Array.prototype[name].apply(list, given)});
});

__docfold.methods(assert, {
  contains: (item, list, message) => assert(list.some(each => friendlyEqual(each, item)), message),
  sameMembers: (a, b, message) => assert.eq(Array.from(a, tojsononeline).sort(), Array.from(b, tojsononeline).sort(), message),
  between: (least, value, most, message) => assert(least <= value && value <= most, message),
  close: (a, b, message, places = 4) => assert(Math.abs(a - b) < 0.5 / 10 ** places, message)
});
