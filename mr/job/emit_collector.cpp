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

// In stages, so that the cache misses for the keys overlap.
void EmitCollector::take_all(std::span<Emit> emits, GroupTable& table, TableTape* tape) {
  if (std::exchange(spills_seen_, table.spills()) != table.spills()) expect_entries(group_of_entry_.size());
  tape_ = tape;
  accumulators_.record_on(tape);
  keys_.clear();
  for (Emit& emit : emits) {
    emit.key_begin = keys_.size();
    if (const GroupTable::Group* known = group_of_entry_[emit.key.entry_number()]) {
      __builtin_prefetch(known);
    } else {
      append_key(keys_, emit.key);
    }
    emit.key_size = keys_.size() - emit.key_begin;
  }
  if (!keys_.empty()) hash_keys(emits, table.keys());
  for (const Emit& emit : emits) {
    if (emit.key_size > 0) {
      take(emit, {keys_.data() + emit.key_begin, emit.key_size}, table);
    } else {
      GroupTable::Group& group = *group_of_entry_[emit.key.entry_number()];
      table.count_emits(group, 1);
      add_value(emit, group, table);
    }
  }
  accumulators_.record_on(nullptr);
  unpacked_.reset();
  if (combiner_) combiner_->reset();
}

// Apart from encoding them, because to load a word of bytes that have just been stored stalls the processor.
void EmitCollector::hash_keys(std::span<Emit> emits, const KeyTable& table) const {
  for (Emit& emit : emits) {
    if (emit.key_size > 0) emit.key_hash = table.hash({keys_.data() + emit.key_begin, emit.key_size});
  }
  if (!table.outgrows_cache()) return;
  for (const Emit& emit : emits) {
    if (emit.key_size > 0) table.prefetch_key(emit.key_hash);
  }
}

void EmitCollector::repeat(const TableTape::Addition& addition, std::uint32_t times) {
  if (!accumulators_.repeat(addition, times)) throw Restart{Combining::Operands};
}

bool EmitCollector::follows_origins(std::span<const Emit> emits) const {
  return std::ranges::all_of(emits, [this](const Emit& emit) {
    return !emit.copied && (combiner_ ? combiner_->follows_origins(emit.value) : emit.value.is_primitive());
  });
}

void EmitCollector::pass(const TableTape::Appendix& noted, double number, GroupTable& table) {
  if (combiner_) return combiner_->take_number(table, *noted.group, noted.slot, number);
  accumulators_.log_number(table, *noted.group, value_slot, number);
}

void EmitCollector::take(const Emit& emit, std::string_view encoded_key, GroupTable& table) {
  // Emitting has made sure that both can be written.
  GroupTable::Group* group = table.count_emit(encoded_key, emit.key_hash, [&](Buffer& key_form, Buffer& first_value) {
    runtime::append_tagged(unpacked_, emit.key, key_form);
    runtime::append_tagged(unpacked_, emit.value, first_value);
  });
  if (group == nullptr) {
    if (tape_ != nullptr) tape_->is_spoilt = true;
    return;
  }
  if (emit.key.entry_number() != 0) group_of_entry_[emit.key.entry_number()] = group;
  add_value(emit, *group, table);
}

void EmitCollector::add_value(const Emit& emit, GroupTable::Group& group, GroupTable& table) {
  if (tape_ != nullptr) tape_->counted.push_back(&group);
  if (combiner_) {
    const JsValue value = emit.copied ? runtime::from_bson(combiner_->arena(), emit.value.as_bson()) : emit.value;
    return combiner_->fold(table, group, value);
  }
  const auto log_number = [&] { accumulators_.log_number(table, group, value_slot, emit.value.as_number()); };
  if (emit.value.origin() != 0) return accumulators_.take_passed(group, value_slot, emit.value.origin(), log_number);
  if (emit.value.is(Tag::Number)) return log_number();
  accumulators_.log(table, group, value_slot, [&](Buffer& out) { runtime::append_tagged(unpacked_, emit.value, out); });
}

bool EmitCollector::summarize(Log& values, Buffer& log) {
  if (program_.combining() != Combining::Accumulators) return false;
  storage::SpillFile never_used("");
  GroupTable table(never_used, SIZE_MAX, program_.accumulators());
  // The values are neighbours, so no sum on the way through them is further from its start than one allowance.
  accumulators_.renew_allowance();
  tape_ = nullptr;
  try {
    ValueReader reader(values);
    while (const bson::ValueView value = reader.next()) {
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
