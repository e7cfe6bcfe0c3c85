#include "mr/script/script_worker.h"

#include <fmt/format.h>

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/bson/json_writer.h"
#include "mr/compiler/bridge.h"
#include "mr/compiler/pass_run.h"
#include "mr/shuffle/group_reader.h"

namespace docfold::mr {
namespace {

using compiler::Machine;
using compiler::Tag;
using compiler::Value;

/// A bail costs about as much as this many calls gain by being compiled.
constexpr int cost_of_bail = 3;
constexpr int most_trouble = 1000;

/// For a large table, emits are held back until there are this many, so that their cache misses overlap.
constexpr std::size_t batch_emits = 24;
constexpr std::size_t batch_bytes = 16 << 10;

std::string key_text(bson::Value key) { return "key " + bson::describe(key); }

}  // namespace

ScriptWorker::ScriptWorker(ScriptProgram& program, const storage::Resources& resources)
    : program_(program), interrupt_(resources.interrupt) {
  const std::array all = {&map_, &reduce_, &finalize_};
  for (std::size_t i = 0; i < program.functions_.size(); ++i) {
    all[i]->function = &program.functions_[i];
    if (const compiler::Program* compiled = program.functions_[i].compiled())
      all[i]->machine.emplace(*compiled, interrupt_);
  }
  if (program.combining() != Combining::None)
    folder_.emplace(*reduce_.function->compiled(), program.combining(), resources.threads, interrupt_);
}

js::Heap& ScriptWorker::heap() {
  if (heap_) return *heap_;
  js::Heap& made = heap_.emplace(js::HeapOptions{
      .interrupt = interrupt_, .print = program_.options_.print, .repeatable = program_.options_.repeatable});
  const Effects& effects = program_.effects_;
  const auto give_globals = [&](bool carried) {
    for (const std::string& name : effects.reached) {
      if (effects.carried.contains(name) == carried) made.set_global(name, program_.globals_.find(name));
    }
  };
  give_globals(false);
  for (Tiers* tiers : {&map_, &reduce_, &finalize_}) {
    if (tiers->function != nullptr) tiers->on_heap = made.compile(tiers->function->source, tiers->function->name);
  }
  if (!effects.unbounded) {
    js::IsolationRules rules{.carried = {effects.carried.begin(), effects.carried.end()},
                             .may_print = program_.is_sequential()};
    std::ranges::set_difference(effects.scratch, effects.carried, std::back_inserter(rules.scratch));
    made.isolate_calls(rules);
  }
  give_globals(true);  // these may change, so they come after the isolation
  return made;
}

void ScriptWorker::on_duktape(FunctionRef<void(js::Heap&)> call) {
  try {
    call(heap());
  } catch (const js::IsolationBreach& breach) {
    if (program_.options_.hope && !program_.options_.repeatable) throw Restart{Combining::None, breach.what()};
    fail(breach.code(), "the job has to be pure, but {}", breach.what());
  }
}

bool ScriptWorker::try_compiled(Tiers& tiers, const auto& call) {
  if (!tiers.machine) return false;
  // Once it has been given up on, it is still tried now and then, because the data may change.
  if (tiers.trouble < most_trouble || ++tiers.skipped % 64 == 0) {
    const std::size_t held_back = tiers.machine->emits.size();
    try {
      call(*tiers.machine);
      tiers.trouble = std::clamp(tiers.trouble - 1, 0, most_trouble - 1);
      return true;
    } catch (const compiler::Bail&) {
      tiers.trouble += cost_of_bail;
    } catch (const Arena::Full&) {
      tiers.trouble += cost_of_bail;
    }
    held_back == 0 ? tiers.machine->reset() : tiers.machine->emits.resize(held_back);
  }
  ++tiers.function->repeated;
  return false;
}

void ScriptWorker::map(bson::View document, GroupTable& table) {
  const bool batches = table.keys().outgrows_cache() && document.bytes().size() < batch_bytes;
  const bool compiled = try_compiled(map_, [&](Machine& machine) {
    // What is emitted points into the document.
    machine.call_map(batches ? bson::View(machine.arena.copy(document.bytes()).data()) : document);
  });
  if (compiled && batches && map_.machine->emits.size() < batch_emits && map_.machine->arena.used() < batch_bytes)
    return;
  flush(table);
  if (!compiled) take_all(map_on_duktape(document), table);
}

void ScriptWorker::flush(GroupTable& table) {
  if (!map_.machine) return;
  take_all(map_.machine->emits, table);
  map_.machine->reset();
}

void ScriptWorker::list_emits(bson::View document, Buffer& pairs) {
  unpacked_.reset();
  if (map_.machine) map_.machine->reset();
  const bool compiled = try_compiled(map_, [document](Machine& machine) { machine.call_map(document); });
  for (const Machine::Emit& emit : compiled ? map_.machine->emits : map_on_duktape(document)) {
    compiler::append_tagged(unpacked_, emit.key, pairs);
    compiler::append_tagged(unpacked_, emit.value, pairs);
  }
}

bool ScriptWorker::accumulate(Log& values, Buffer& log) {
  if (program_.combining() != Combining::Accumulators) return false;
  storage::SpillFile never_used("");
  GroupTable table(never_used, SIZE_MAX, program_.accumulators());
  // The values are neighbours, so no sum on the way through them is further from its start than one allowance.
  folder_->renew_allowance();
  try {
    ValueReader reader(values);
    for (bson::Value value; (value = reader.next()); folder_->reset())
      take({Value::number(0), Value::bson(value), true}, "-", table);
  } catch (const Restart&) {
    return false;
  }
  const storage::RunSet runs(table.finish());
  GroupReader group(runs, {});
  group.next_key();
  for (std::string_view block; !(block = group.next_block()).empty();) log.append(block);
  return true;
}

std::span<Machine::Emit> ScriptWorker::map_on_duktape(bson::View document) {
  emitted_.clear();
  emits_.clear();
  try {
    on_duktape([&](js::Heap& heap) { heap.map(map_.on_heap, document, program_.fields_, emitted_); });
  } catch (const Error&) {
    fail_in_map(document);
  }
  for (const char* at = emitted_.data(); at != emitted_.view().end();) {
    const bson::Value key = bson::take_tagged(at);
    emits_.push_back({Value::bson(key.is_nullish() ? bson::Value(bson::Type::Null) : key),
                      Value::bson(bson::take_tagged(at)), true});
  }
  return emits_;
}

// In stages, so that the cache misses for the keys overlap.
void ScriptWorker::take_all(std::span<Machine::Emit> emits, GroupTable& table) {
  keys_.clear();
  for (Machine::Emit& emit : emits) {
    if (emit.key.is(Tag::String)) {
      bson::append_key(keys_, emit.key.as_string());
    } else {
      emit.key.is(Tag::Number) ? bson::append_key(keys_, emit.key.as_number())
                               : bson::append_key(keys_, emit.key.as_bson());
    }
    emit.key_end = keys_.size();
  }
  const auto each_key = [&](const auto& visit) {
    for (std::size_t begin = 0; Machine::Emit & emit : emits) {
      visit(emit, std::string_view(keys_.data() + begin, emit.key_end - begin));
      begin = emit.key_end;
    }
  };
  each_key([&](Machine::Emit& emit, std::string_view key) { emit.key_hash = table.keys().hash(key); });
  for (const Machine::Emit& emit : emits) table.keys().prefetch_key(emit.key_hash);
  each_key([&](const Machine::Emit& emit, std::string_view key) { take(emit, key, table); });
  unpacked_.reset();
  if (folder_) folder_->reset();
}

void ScriptWorker::take(const Machine::Emit& emit, std::string_view encoded_key, GroupTable& table) {
  // Emitting has made sure that both can be written.
  GroupTable::Group* group = table.count_emit(encoded_key, emit.key_hash, [&](Buffer& key_form, Buffer& first_value) {
    compiler::append_tagged(unpacked_, emit.key, key_form);
    compiler::append_tagged(unpacked_, emit.value, first_value);
  });
  if (group == nullptr) return;
  if (folder_)
    return folder_->fold(table, *group,
                         emit.copied ? compiler::from_bson(folder_->arena(), emit.value.as_bson()) : emit.value);
  bytes_.clear();
  bytes_.push(value_slot);
  compiler::append_tagged(unpacked_, emit.value, bytes_);
  table.append(*group, bytes_.view());
}

void ScriptWorker::reduce(bson::Value key, Log& values, Buffer& result) {
  const bool folded = folder_ && !values.is_listed();
  const bool done = try_compiled(reduce_, [&](Machine& machine) {
    machine.reset();
    std::array<Value, 2> arguments = {compiler::from_bson(machine.arena, key)};
    std::optional<compiler::PassRun> pass;
    if (machine.program().pass) {
      machine.pass = &pass.emplace(machine, values, folded ? program_.combining() : Combining::None);
    } else {
      arguments[1] = compiler::new_array(machine.arena);
      for (std::string_view block; !(block = machine.arena.copy(values.next_block())).empty();) {
        for (const char* at = block.begin(); at != block.end();) {
          arguments[1].as_array().push(machine.arena, compiler::from_bson(machine.arena, bson::take_tagged(++at)));
        }
      }
    }
    compiler::append_tagged(machine.arena, machine.call_root({arguments}), result);
  });
  if (done) return;
  if (folded) throw Restart{Combining::None};
  result.clear();
  values.rewind();
  ValueReader reader(values);
  const auto next = [reader = &reader] { return reader->next(); };
  try {
    on_duktape([&](js::Heap& heap) { heap.reduce(reduce_.on_heap, key, next, result); });
  } catch (const Error&) {
    fail_in_function("reduce", key_text(key));
  }
}

void ScriptWorker::finalize(bson::Value key, bson::Value value, Buffer& result) {
  const bool done = try_compiled(finalize_, [&](Machine& machine) {
    machine.reset();
    const std::array arguments = {compiler::from_bson(machine.arena, key), compiler::from_bson(machine.arena, value)};
    compiler::append_tagged(machine.arena, machine.call_root({arguments}), result);
  });
  if (done) return;
  result.clear();
  try {
    on_duktape([&](js::Heap& heap) { heap.finalize(finalize_.on_heap, key, value, result); });
  } catch (const Error&) {
    fail_in_function("finalize", key_text(key));
  }
}

}  // namespace docfold::mr
