#include "mr/job/where.h"

#include <array>
#include <mutex>

#include "mr/analysis/effects.h"
#include "mr/job/failure.h"
#include "mr/job/stored_globals.h"

namespace docfold::mr {
namespace {

class WhereTest {
 public:
  WhereTest(std::string_view source, Globals globals, js::HeapOptions options) : heap_(std::move(options)) {
    const std::unique_ptr<js::Tree> tree = parse_job_function("$where", source);
    const std::array<const js::Tree*, 1> functions = {tree.get()};
    for (const std::string& name : analyze_effects(functions, globals).reached)
      heap_.set_global(name, globals.find(name));
    function_ = heap_.compile(std::string(source), "$where");
  }

  bool passes(bson::View document) {
    const std::lock_guard lock(mutex_);
    try {
      return heap_.test(function_, document);
    } catch (const Error&) {
      fail_on_document("$where", document);
    }
  }

 private:
  std::mutex mutex_;
  js::Heap heap_;
  js::Heap::Function function_{};
};

}  // namespace

query::DocumentTest compile_where(std::string_view source, const storage::Reader& reader, std::string_view database,
                                  js::HeapOptions options) {
  const auto test = std::make_shared<WhereTest>(source, load_globals(reader, database, {}), std::move(options));
  return [test](bson::View document) { return test->passes(document); };
}

}  // namespace docfold::mr
