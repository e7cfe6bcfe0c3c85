// libFuzzer's entry point, for the target that $DOCFOLD_FUZZ_TARGET names.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "tests/fuzz/targets.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace docfold::testing;
  static const FuzzTarget target = [] {
    const char* name = std::getenv("DOCFOLD_FUZZ_TARGET");
    const auto found = std::ranges::find(fuzz_targets(), name != nullptr ? name : "", &FuzzTarget::name);
    if (found != fuzz_targets().end()) return *found;
    std::fputs("DOCFOLD_FUZZ_TARGET must name a folder of tests/fuzz/inputs\n", stderr);
    std::exit(2);
  }();
  target.run({reinterpret_cast<const char*>(data), size});
  return 0;
}
