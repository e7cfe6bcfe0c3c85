#include "mr/job/emit_collector.h"

#include "mr/shuffle/group_reader.h"

namespace docfold::mr {
namespace {

using runtime::JsValue;
using runtime::Tag;

void append_record_key(Buffer& out, std::span<const runtime::Property> fields) {
  bson::open_document_key(out);
  for (const auto& [name, value] : fields) {
    if (value.is(Tag::String)) {
      bson::append_field_key(out, name, value.as_string());
    } else {
      bson::append_field_key(out, name, value.as_number());
    }
  }
  bson::close_document_key(out);
}

void append_key(Buffer& out, JsValue key) {
  if (key.is(Tag::String)) return bson::append_key(out, key.as_string());
  if (key.is(Tag::Number)) return bson::append_key(out, key.as_number());
  if (key.is(Tag::Object)) return append_record_key(out, key.as_object().entries());
  bson::append_key(out, key.as_bson());
}

}  // namespace

EmitCollector::EmitCollector(const ScriptProgram& program, const storage::Resources& resources)
    : program_(program), accumulators_(resources.threads) {
  if (program.combining() != Combining::None)
    combiner_.emplace(*program.compiled(Role::Reduce), program.combining(), accumulators_, resources.interrupt);
}

void EmitCollector::take_all(std::span<Emit> emits, GroupTable& table, TableTape* tape) {
  prepare_keys(emits, table);
  accumulators_.record_on(tape);
  for (const Emit& emit : emits) take(emit, table, tape);
  accumulators_.record_on(nullptr);
  release();
}

void EmitCollector::release() {
  unpacked_.reset();
  if (combiner_) combiner_->reset();
}

// In stages, so that the cache misses for the keys overlap. To hash bytes that have just been stored would stall, too.
void EmitCollector::prepare_keys(std::span<Emit> emits, const GroupTable& table) {
  keys_.clear();
  for (Emit& emit : emits) {
    emit.key_begin = keys_.size();
    append_key(keys_, emit.key);
    emit.key_size = keys_.size() - emit.key_begin;
  }
  for (Emit& emit : emits) emit.key_hash = table.keys().hash({keys_.data() + emit.key_begin, emit.key_size});
  if (!table.keys().outgrows_cache()) return;
  for (const Emit& emit : emits) table.keys().prefetch_key(emit.key_hash);
}

void EmitCollector::repeat(const TableTape::Addition& addition, std::uint32_t times) {
  if (!accumulators_.repeat(addition, times)) throw Restart{Combining::Operands};
}

GroupTable::FoundGroup EmitCollector::find_group(const Emit& emit, GroupTable& table, FunctionRef<JsValue()> value) {
  // Emitting has made sure that both can be written.
  return table.find_group({keys_.data() + emit.key_begin, emit.key_size}, emit.key_hash,
                          [&](Buffer& key_form, Buffer& first_value) {
                            runtime::append_tagged(unpacked_, emit.key, key_form);
                            runtime::append_tagged(unpacked_, value(), first_value);
                          });
}

inline void EmitCollector::take(const Emit& emit, GroupTable& table, TableTape* tape) {
  const auto [group, is_new] = find_group(emit, table, [&emit] { return emit.value; });
  if (tape != nullptr) {
    tape->is_spoilt |= is_new;
    tape->counted.push_back(&group);
  }
  if (is_new) return;
  table.count_emits(group, 1);
  const bool unpacks = emit.copied && combiner_;
  add_value(unpacks ? runtime::from_bson(combiner_->arena(), emit.value.as_bson()) : emit.value, group, table);
}

void EmitCollector::take_entries(std::string_view entries, GroupTable& table) {
  for (const char* at = entries.begin(); at != entries.end();) {
    const auto slot = static_cast<std::uint8_t>(*at++);
    Emit emit{JsValue::number(0), JsValue::bson(bson::take_tagged(at)), true};
    if (slot == value_slot) {
      take_all({&emit, 1}, table);
      continue;
    }
    const JsValue name = is_named(combiner_->treatment(slot)) ? JsValue::string(take_sized(at)) : JsValue();
    prepare_keys({&emit, 1}, table);
    const auto [group, is_new] = find_group(emit, table, [&emit] { return emit.value; });
    assert(!is_new && "a log starts with a value");
    table.count_emits(group, 1);  // or a group with no second value would be written without its operands
    combiner_->take_operand(table, group, slot, runtime::from_bson(combiner_->arena(), emit.value.as_bson()), name);
    release();
  }
}

bool EmitCollector::summarize(Log& values, Buffer& log) {
  if (program_.combining() != Combining::Accumulators) return false;
  storage::SpillFile never_used("");
  GroupTable table(never_used, SIZE_MAX, program_.accumulators());
  // The values are neighbours, so a sum on the way through them is no further from its start than the allowances of
  // all levels together.
  accumulators_.renew_allowance(most_summary_levels);
  try {
    for (std::string_view block = values.next_block(); !block.empty(); block = values.next_block())
      take_entries(block, table);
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
