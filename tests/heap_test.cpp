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

}  // namespace docfold::testing
