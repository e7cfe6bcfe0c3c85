#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

namespace {

/// The status by which a test tells Meson that it was skipped.
constexpr int skipped_status = 77;

bool any_test_ran = false;

/// Doctest calls it a success when every chosen test was skipped.
struct RunWatcher final : doctest::ConsoleReporter {
  using ConsoleReporter::ConsoleReporter;

  void test_case_start(const doctest::TestCaseData& test) override {
    any_test_ran = true;
    ConsoleReporter::test_case_start(test);
  }
};

}  // namespace

REGISTER_REPORTER("watched", 1, RunWatcher);

int main(int count, char** arguments) {
  doctest::Context context(count, arguments);
  context.setOption("reporters", "watched");
  const int status = context.run();
  return status == 0 && !any_test_ran && !context.shouldExit() ? skipped_status : status;
}
