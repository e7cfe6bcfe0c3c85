#pragma once

#include <array>
#include <atomic>

#include "lib/js/runtime/heap.h"
#include "mr/compiler/compile.h"
#include "mr/job/program.h"

namespace docfold::mr {

struct ScriptSources {
  std::string map;
  std::string reduce;
  /// Empty for none.
  std::string finalize = {};
};

struct ScriptOptions {
  bool compile = true;
  /// Off where `reduce` must see the values themselves.
  bool fold = true;
  /// Whether to run the job as a pure one for as long as it behaves like one.
  bool hope = false;
  std::function<void(std::string_view)> print = {};
  /// As in HeapOptions. Such a job fails if it turns out not to be pure.
  bool repeatable = false;
};

/// A job in JavaScript. Each function runs compiled if it can be, and on Duktape otherwise or when a compiled call
/// bails.
///
/// Many a job only looks as if its calls could affect each other. It first runs on the hope that they do not, and
/// starts again on one heap if one tries to. Should it then do even more than the analysis found, it starts once more,
/// with nothing assumed.
class ScriptProgram final : public Program {
 public:
  struct Function {
    std::string name;
    std::string source;
    std::variant<compiler::Program, compiler::Refusal> code;
    /// Compiled calls that Duktape had to repeat.
    std::atomic<std::uint64_t> repeated = 0;

    const compiler::Program* compiled() const { return std::get_if<compiler::Program>(&code); }
  };

  /// Parses, analyses and compiles. Throws Error for a function that does not parse, or cannot work.
  ScriptProgram(ScriptSources sources, Globals globals, ScriptOptions options);

  std::unique_ptr<Worker> make_worker(const storage::Resources& resources) override;
  bool has_finalize() const override { return functions_.size() > 2; }
  bool is_sequential() const override { return !effects_.sequential_because.empty(); }
  std::size_t accumulators() const override;
  void retreat(const Restart& restart) override;

  /// Map, reduce, and finalize if there is one.
  const std::deque<Function>& functions() const { return functions_; }
  const Effects& effects() const { return effects_; }
  /// What it may do, whatever it is hoped to.
  const Effects& analyzed_effects() const { return analyzed_; }
  Combining combining() const { return combining_; }
  /// Whether `reduce` is compiled to take its values one by one.
  bool streams() const { return functions_[1].compiled() != nullptr && functions_[1].compiled()->pass; }

 private:
  friend class ScriptWorker;

  void compile(Effects effects);

  Globals globals_;
  ScriptOptions options_;
  Effects analyzed_;
  /// Those that it is compiled for.
  Effects effects_;
  js::FieldList fields_;
  std::deque<Function> functions_;
  Combining combining_ = Combining::None;
};

}  // namespace docfold::mr
