#include "lib/js/runtime/heap.h"

#include "tests/support/testing.h"

namespace docfold::testing {

TEST_CASE("a heap's limit counts what is live, and not garbage") {
  js::Heap heap({.memory_limit = 8 << 20});
  const auto run = [&](const char* source) { return error_of([&] { heap.run(source, "test"); }); };
  CHECK(run("for (let i = 0; i < 500; i++) { const ring = {bytes: new Uint8Array(1e5)}; ring.next = ring; }") ==
        "no error");
  CHECK(contains(run("(() => { for (let list = null;;) list = {list, a: 1}; })()"), "memory limit of 8 MiB"));
  CHECK(run("new Uint8Array(1e6)") == "no error");
}

TEST_CASE("a stored regular expression passes through whole, even if JavaScript cannot match with it") {
  js::Heap heap({});
  heap.run("same = value => value; matches = regex => regex.test('a/b-')", "test");
  const auto call = [&](std::string_view function, const std::string& pattern, const std::string& options) {
    const auto regex =
        json_value("{'$regularExpression': {'pattern': '" + pattern + "', 'options': '" + options + "'}}");
    Buffer result;
    heap.call(function, std::array{regex.get()}, result);
    const bson::ValueView returned = bson::load_tagged(result.data());
    return function == "same" ? returned.identical(regex.get()) : returned.as_boolean();
  };
  CHECK(call("same", "a / b", "ix"));
  CHECK(call("same", "(?i)a++", ""));
  CHECK(call("matches", "A/.", "is"));
  CHECK(call("matches", "b\\\\-", "u"));
  CHECK(contains(error_of([&] { call("matches", "a / b", "x"); }), "the flag x is not supported"));
}

TEST_CASE("an isolated heap notices every way in which one call could affect another") {
  const auto outcome = [](const std::string& body) {
    js::Heap heap({.repeatable = true});
    heap.set_global("given", json_value("{'list': [2, 1], 'day': {'$date': 0}, 'n': 1}").get());
    const js::Heap::Function map = heap.compile("function self(doc) { try { " + body + " } catch (error) {} }", "map");
    heap.isolate_calls({.scratch = {"spare"}, .carried = {"kept"}});
    Buffer emitted;
    return error_of([&] {
      for (const char* document : {"{'first': true}", "{}"}) heap.map(map, json(document), std::nullopt, emitted);
    });
  };
  for (const std::string change : {"given.n++",
                                   "given.more = 1",
                                   "delete given.n",
                                   "given.list.push(1)",
                                   "given.list.pop()",
                                   "given.list[0] = 5",
                                   "given.list.length = 0",
                                   "given.list.sort()",
                                   "given.list.reverse()",
                                   "given.day.setUTCDate(5)",
                                   "Object.defineProperty(given, 'x', {})",
                                   "Object.freeze(given)",
                                   "Object.preventExtensions(given)",
                                   "Object.setPrototypeOf(given, null)",
                                   "given.__proto__ = null",
                                   "Reflect.set(given, 'n', 2)",
                                   "new Proxy(given, {}).n = 2",
                                   "Math.seen = 1",
                                   "[].constructor.prototype.seen = 1",
                                   "self.calls = 1",
                                   "self.prototype.calls = 1",
                                   "delete kept; delete given"}) {
    INFO(change);
    CHECK(contains(outcome(change), "it changes an object that outlives the call"));
  }
  CHECK(contains(outcome("other = 1"), "it sets the global other"));
  CHECK(contains(outcome("(0, eval)('var other')"), "it sets the global other"));
  CHECK(contains(outcome("if (doc.first) spare = 1; else while (typeof spare !== 'string');"), "it may carry spare"));
  CHECK(contains(outcome("console.log(1)"), "it prints"));
  CHECK(contains(outcome("Math['ran' + 'dom']()"), "it uses Math.random"));
  CHECK(contains(outcome("new given.day.constructor()"), "it reads the clock"));
  for (const std::string harmless :
       {"spare = []; spare.push(given); kept = spare.length", "given.n = 1", "doc.x = 1", "given.list.slice().sort()",
        "Object.create(given).n = 2", "null.x", "(function () {}).calls = 1"}) {
    INFO(harmless);
    CHECK(outcome(harmless) == "no error");
  }
}

}  // namespace docfold::testing
