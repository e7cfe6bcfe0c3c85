#include "mr/job/script_worker.h"

#include "lib/base/fail.h"
#include "lib/bson/json_writer.h"
#include "mr/runtime/pass_run.h"

namespace docfold::mr {
namespace {

using runtime::JsValue;
using runtime::Machine;

JsValue load_values(Machine& machine, Log& values) {
  const JsValue list = runtime::new_array(machine.arena);
  for (std::string_view block = values.next_block(); !block.empty(); block = values.next_block()) {
    block = machine.arena.copy(block);
    for (const char* at = block.begin(); at != block.end();) {
      ++at;  // the slot
      list.as_array().push(machine.arena, runtime::from_bson(machine.arena, bson::take_tagged(at)));
    }
  }
  return list;
}

void reduce_compiled(Machine& machine, bson::ValueView key, Log& values, Combining combining, Buffer& result) {
  machine.reset();
  std::array<JsValue, 2> arguments = {runtime::from_bson(machine.arena, key)};
  std::optional<runtime::PassRun> pass;
  if (machine.program().pass) {
    machine.pass = &pass.emplace(machine, values, combining);
    machine.operands = machine.pass;
  } else {
    arguments[1] = load_values(machine, values);
  }
  runtime::append_tagged(machine.arena, machine.call_root({arguments}), result);
}

void reduce_by_name(const NamedReducer& reducer, bson::ValueView key, Log& values, Buffer& result) {
  try {
    reducer.reduce(values, result);
  } catch (const Error& error) {
    fail(error.code(), "{} failed on key {}: {}", reducer.name, bson::describe(key), error.what());
  }
}

}  // namespace

ScriptWorker::ScriptWorker(const ScriptProgram& program, const storage::Resources& resources)
    : program_(program),
      map_(program, Role::Map, resources.interrupt),
      reduce_(program, Role::Reduce, resources.interrupt),
      finalize_(program, Role::Finalize, resources.interrupt),
      duktape_(program, resources.interrupt),
      collector_(program, resources),
      batches_(program, resources.interrupt) {}

void ScriptWorker::map(bson::View document, GroupTable& table) {
  const bool batches =
      !column_mapper_ && table.keys().outgrows_cache() && document.bytes().size() < CompiledTier::most_held_bytes;
  const bool compiled = map_.try_call([&](Machine& machine) {
    // What is emitted points into the document.
    machine.call_map(batches ? bson::View(machine.arena.copy(document.bytes()).data()) : document);
  });
  if (compiled && batches && map_.has_room_for_emits()) return;
  take_held_back(table);
  if (!compiled) collector_.take_all(map_on_duktape(document), table);
}

void ScriptWorker::map_rows(const columns::Rows& rows, GroupTable& table) {
  if (map_.machine() == nullptr) return Worker::map_rows(rows, table);
  take_held_back(table);
  if (rows.opens_segment) column_mapper_.emplace(rows, map_, batches_, collector_, table);
  Buffer document;
  column_mapper_.value().map(rows.numbers, [&](std::uint32_t row) {
    if (!selection_with_id_) selection_with_id_ = select_with_id(*rows.segment);
    collector_.take_all(map_on_duktape(selection_with_id_->document(row, document)), table);
  });
}

columns::Selection ScriptWorker::select_with_id(columns::Segment& segment) const {
  query::PathSet paths = program_.paths();
  paths.add("_id");
  try {
    return segment.select(paths);
  } catch (const Error&) {
    return segment.select(program_.paths());  // these are loaded, and the `_id` is only for an error's text
  }
}

void ScriptWorker::flush(GroupTable& table) {
  take_held_back(table);
  if (column_mapper_) column_mapper_->finish();
  column_mapper_.reset();
  selection_with_id_.reset();
}

void ScriptWorker::take_held_back(GroupTable& table) {
  if (Machine* machine = map_.machine()) {
    collector_.take_all(machine->emits, table);
    machine->reset();
  }
}

std::span<const ScriptWorker::Pair> ScriptWorker::list_emits(bson::View document) {
  pairs_.clear();
  if (!map_.try_call([&](Machine& machine) { machine.call_map(document); })) {
    for (const EmitCollector::Emit& emit : map_on_duktape(document))
      pairs_.emplace_back(emit.key.as_bson(), emit.value.as_bson());
    return pairs_;
  }
  Machine& machine = *map_.machine();
  listed_.clear();
  for (const EmitCollector::Emit& emit : machine.emits) {
    runtime::append_tagged(machine.arena, emit.key, listed_);
    runtime::append_tagged(machine.arena, emit.value, listed_);
  }
  machine.reset();
  for (const char* at = listed_.data(); at != listed_.view().end();) {
    const bson::ValueView key = bson::take_tagged(at);
    pairs_.emplace_back(key, bson::take_tagged(at));
  }
  return pairs_;
}

std::span<EmitCollector::Emit> ScriptWorker::map_on_duktape(bson::View document) {
  emitted_.clear();
  emits_.clear();
  duktape_.map(document, emitted_);
  for (const char* at = emitted_.data(); at != emitted_.view().end();) {
    const bson::ValueView key = bson::take_tagged(at);
    const bson::ValueView value = bson::take_tagged(at);
    emits_.push_back(
        {JsValue::bson(key.is_nullish() ? bson::ValueView(bson::Type::Null) : key), JsValue::bson(value), true});
  }
  return emits_;
}

void ScriptWorker::reduce(bson::ValueView key, Log& values, Buffer& result) {
  const Combining combining = values.is_listed() ? Combining::None : program_.combining();
  const NamedReducer* named = program_.named_reducer();
  if (named != nullptr && combining == Combining::None) return reduce_by_name(*named, key, values, result);
  if (reduce_.try_call([&](Machine& machine) { reduce_compiled(machine, key, values, combining, result); }) &&
      (named == nullptr || !bson::load_tagged(result.data()).is_nullish()))
    return;
  // Any other way would need the values, and there are only operands.
  if (combining != Combining::None) throw Restart{Combining::None};
  result.clear();
  values.rewind();
  duktape_.reduce(key, values, result);
}

void ScriptWorker::finalize(bson::ValueView key, bson::ValueView value, Buffer& result) {
  const bool compiled = finalize_.try_call([&](Machine& machine) {
    machine.reset();
    const std::array arguments = {runtime::from_bson(machine.arena, key), runtime::from_bson(machine.arena, value)};
    runtime::append_tagged(machine.arena, machine.call_root({arguments}), result);
  });
  if (compiled) return;
  result.clear();
  duktape_.finalize(key, value, result);
}

}  // namespace docfold::mr
