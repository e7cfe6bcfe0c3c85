#include "mr/script/script_program.h"

#include "lib/base/fail.h"
#include "mr/script/script_worker.h"
#include "mr/script/shapes.h"

namespace docfold::mr {

ScriptProgram::ScriptProgram(ScriptSources sources, Globals globals, ScriptOptions options)
    : globals_(std::move(globals)), options_(std::move(options)) {
  functions_.emplace_back("map", std::move(sources.map));
  functions_.emplace_back("reduce", std::move(sources.reduce));
  if (!sources.finalize.empty()) functions_.emplace_back("finalize", std::move(sources.finalize));

  std::vector<std::unique_ptr<js::Tree>> trees;
  std::vector<const js::Tree*> borrowed;
  for (const Function& function : functions_)
    borrowed.push_back(trees.emplace_back(parse_job_function(function.name, function.source)).get());
  const js::Node& map = *trees[0]->function();
  if (map.arrow && map.uses_this) {
    fail(ErrorCode::JSInterpreterFailure,
         "map is an arrow function, so its 'this' is not the document: write doc => emit(doc.key, ...), or use "
         "function ()");
  }
  analyzed_ = analyze_effects(borrowed, globals_);
  if (!analyzed_.unbounded) fields_ = fields_read(map);
  const bool hopes = options_.hope && !analyzed_.sequential_because.empty();
  const std::optional<Effects> hoped = hopes ? analyzed_.hoped_for() : std::nullopt;
  compile(hoped.value_or(analyzed_));
}

void ScriptProgram::compile(Effects effects) {
  effects_ = std::move(effects);
  for (std::size_t role = 0; Function & function : functions_) {
    // Compiling rewrites the tree, so each time needs a new one.
    function.code = options_.compile ? compiler::compile(*parse_job_function(function.name, function.source),
                                                         static_cast<compiler::Role>(role++), globals_, effects_)
                                     : compiler::Refusal{"engine is \"duktape\""};
  }
  combining_ = Combining::None;
  // A job that starts again must not have been seen to start before.
  if (options_.fold && !is_sequential() && streams()) {
    const compiler::Pass& pass = functions_[1].compiled()->pass.value();
    combining_ = !pass.is_fold ? Combining::None : pass.may_combine ? Combining::Accumulators : Combining::Operands;
  }
}

std::unique_ptr<Worker> ScriptProgram::make_worker(const storage::Resources& resources) {
  return std::make_unique<ScriptWorker>(*this, resources);
}

std::size_t ScriptProgram::accumulators() const {
  return combining_ == Combining::Accumulators ? functions_[1].compiled()->pass.value().accumulators.size() : 0;
}

void ScriptProgram::retreat(const Restart& restart) {
  if (!restart.breach.empty()) {
    if (!effects_.is_hopeful) {  // the analysis has missed something
      analyzed_ = {.sequential_because = restart.breach, .unbounded = true};
      for (const auto& [name, value] : globals_.all()) analyzed_.reached.insert(name);
      fields_.reset();
    }
    compile(analyzed_);
  }
  combining_ = restart.next;
  for (Function& function : functions_) function.repeated = 0;
}

}  // namespace docfold::mr
