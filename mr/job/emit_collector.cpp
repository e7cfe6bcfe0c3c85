#include "mr/job/emit_collector.h"

#include "mr/shuffle/group_reader.h"

namespace docfold::mr {
namespace {

using runtime::JsValue;
using runtime::Tag;

void append_key(Buffer& out, JsValue key) {
  if (key.is(Tag::String)) return bson::append_key(out, key.as_string());
  if (key.is(Tag::Number)) return bson::append_key(out, key.as_number());
  bson::append_key(out, key.as_bson());
}

}  // namespace

EmitCollector::EmitCollector(const ScriptProgram& program, const storage::Resources& resources) : program_(program) {
  if (program.combining() != Combining::None)
    combiner_.emplace(*program.compiled(Role::Reduce), program.combining(), resources.threads, resources.interrupt);
}

// In stages, so that the cache misses for the keys overlap.
void EmitCollector::take_all(std::span<Emit> emits, GroupTable& table) {
  keys_.clear();
  for (Emit& emit : emits) {
    append_key(keys_, emit.key);
    emit.key_end = keys_.size();
  }
  const auto each_key = [&](const auto& visit) {
    std::size_t begin = 0;
    for (Emit& emit : emits) {
      visit(emit, std::string_view(keys_.data() + begin, emit.key_end - begin));
      begin = emit.key_end;
    }
  };
  each_key([&](Emit& emit, std::string_view key) { emit.key_hash = table.keys().hash(key); });
  for (const Emit& emit : emits) table.keys().prefetch_key(emit.key_hash);
  each_key([&](const Emit& emit, std::string_view key) { take(emit, key, table); });
  unpacked_.reset();
  if (combiner_) combiner_->reset();
}

void EmitCollector::take(const Emit& emit, std::string_view encoded_key, GroupTable& table) {
  // Emitting has made sure that both can be written.
  GroupTable::Group* group = table.count_emit(encoded_key, emit.key_hash, [&](Buffer& key_form, Buffer& first_value) {
    runtime::append_tagged(unpacked_, emit.key, key_form);
    runtime::append_tagged(unpacked_, emit.value, first_value);
  });
  if (group == nullptr) return;
  if (combiner_) {
    const JsValue value = emit.copied ? runtime::from_bson(combiner_->arena(), emit.value.as_bson()) : emit.value;
    return combiner_->fold(table, *group, value);
  }
  entry_.clear();
  entry_.push(value_slot);
  runtime::append_tagged(unpacked_, emit.value, entry_);
  table.append(*group, entry_.view());
}

bool EmitCollector::summarize(Log& values, Buffer& log) {
  if (program_.combining() != Combining::Accumulators) return false;
  storage::SpillFile never_used("");
  GroupTable table(never_used, SIZE_MAX, program_.accumulators());
  // The values are neighbours, so no sum on the way through them is further from its start than one allowance.
  combiner_->renew_allowance();
  try {
    ValueReader reader(values);
    while (const bson::Value value = reader.next()) {
      combiner_->reset();
      take({JsValue::number(0), JsValue::bson(value), true}, "-", table);
    }
  } catch (const Restart&) {
    return false;
  }
  const storage::RunSet runs(table.finish());
  GroupReader group(runs, {});
  group.next_key();
  for (std::string_view block = group.next_block(); !block.empty(); block = group.next_block()) log.append(block);
  return true;
}

}  // namespace docfold::mr
