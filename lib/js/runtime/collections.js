// Map and Set. Entries form a linked list, in the order added, beside an index by key. A deleted entry keeps its link
// backwards, so that an iterator that stands on it can find its way on.
(function (global, methods) {
  "use strict";
  var state = Symbol("entries");

  function indexKey(key) {
    if (typeof key === "symbol") return key;
    return key === Object(key) ? "@" + __docfold_address(key) : (typeof key)[0] + key;
  }

  function initialize(self, name) {
    if (self === undefined) throw new TypeError(name + " must be called with new");
    var head = {};
    Object.defineProperty(self, state, {value: {index: Object.create(null), head: head, tail: head, size: 0}});
  }

  function put(self, key, value) {
    var entries = self[state], name = indexKey(key), entry = entries.index[name];
    if (!entry) {
      entry = entries.index[name] = {key: key === 0 ? 0 : key, previous: entries.tail};
      entries.tail = entries.tail.next = entry;
      entries.size++;
    }
    entry.value = value;
    return self;
  }

  function iterate(self, pick) {
    var entry = self[state].head;
    return __docfold.iterator(function () {
      while (entry && entry.deleted) entry = entry.previous;
      entry = entry && entry.next;
      return {value: entry ? pick(entry) : undefined, done: !entry};
    });
  }

  var shared = {
    has: function (key) { return indexKey(key) in this[state].index; },
    delete: function (key) {
      var entries = this[state], name = indexKey(key), entry = entries.index[name];
      if (!entry) return false;
      delete entries.index[name];
      entry.deleted = true;
      entry.previous.next = entry.next;
      if (entry.next) entry.next.previous = entry.previous; else entries.tail = entry.previous;
      entries.size--;
      return true;
    },
    clear: function () { while (this.size > 0) this.delete(this[state].tail.key); },
    keys: function () { return iterate(this, function (entry) { return entry.key; }); },
    values: function () { return iterate(this, function (entry) { return entry.value; }); },
    entries: function () { return iterate(this, function (entry) { return [entry.key, entry.value]; }); },
    forEach: function (visit, self) {
      for (var entries = this.entries(), step; !(step = entries.next()).done;) visit.call(self, step.value[1], step.value[0], this);
    }
  };

  function Map(entries) {
    initialize(this, "Map");
    if (entries != null) __docfold.toArray(entries).forEach(function (entry) { put(this, entry[0], entry[1]); }, this);
  }
  methods(Map.prototype, {
    get: function (key) { return (this[state].index[indexKey(key)] || {}).value; },
    set: function (key, value) { return put(this, key, value); }
  });

  methods(Map, {
    groupBy: function (items, keyOf) {
      var groups = new Map();
      __docfold.toArray(items).forEach(function (item, index) {
        var key = keyOf(item, index);
        if (!groups.has(key)) groups.set(key, []);
        groups.get(key).push(item);
      });
      return groups;
    }
  });

  function Set(items) {
    initialize(this, "Set");
    if (items != null) Array.from(__docfold.toArray(items), function (item) { return this.add(item); }, this);
  }
  methods(Set.prototype, {add: function (item) { return put(this, item, item === 0 ? 0 : item); }});

  [Map, Set].forEach(function (kind) {
    methods(kind.prototype, shared);
    __docfold.method(kind.prototype, "size", "get", function () { return this[state].size; });
    __docfold.method(kind.prototype, Symbol.iterator, "", kind === Map ? shared.entries : shared.values);
    __docfold.method(kind.prototype, Symbol.toStringTag, "", kind.name);
  });
  methods(global, {Map: Map, Set: Set});
})(this, __docfold.methods);
