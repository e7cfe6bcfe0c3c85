#include <doctest/doctest.h>
#include <fcntl.h>

#include "lib/base/file.h"
#include "tests/fuzz/targets.h"
#include "tests/support/testing.h"

namespace docfold::testing {

TEST_CASE("the fuzzers' seeds are accepted, and what once broke a parser no longer does") {
  for (const FuzzTarget& target : fuzz_targets()) {
    for (const auto& entry : std::filesystem::directory_iterator(source_folder() / "tests/fuzz/inputs" / target.name)) {
      INFO(entry.path().string());
      bool accepted = false;
      CHECK_NOTHROW(accepted = target.run(read_file(File(entry.path(), O_RDONLY), 1 << 20)));
      if (entry.path().filename().string().starts_with("seed")) CHECK(accepted);
    }
  }
}

}  // namespace docfold::testing
