#include "storage/document_writer.h"

#include <algorithm>
#include <cassert>

#include "lib/base/fail.h"
#include "storage/change_events.h"

namespace docfold::storage {
namespace {

/// Finding the last key costs about as much as this many lookups.
constexpr std::size_t lookups_before_seeking = 4;

}  // namespace

DocumentWriter::DocumentWriter(WriteTransaction& transaction, Namespace name)
    : transaction_(transaction), collection_(transaction.find_writable(name)), defined_(collection_ != nullptr) {
  if (!defined_)
    collection_ = std::make_shared<CollectionEntry>(CollectionEntry{std::move(name), transaction.store().new_range()});
  if (const auto stale = std::ranges::find_if(collection_->indexes, &Index::is_stale);
      stale != collection_->indexes.end()) {
    fail(ErrorCode::CannotCreateIndex,
         "{} cannot change, since its index {} could not be built again for this version of ICU; drop that index, or "
         "use the docfold that made it",
         collection_->name.to_string(), stale->name);
  }
  keeps_journal_ = transaction.keeps_journal(*collection_);
}

void DocumentWriter::apply(const Edit& edit) {
  const Effect effect = effect_of(edit);
  check_unique(edit, effect);
  remove_entries(effect);
  write(edit, effect);
  update_catalog();
}

void DocumentWriter::apply_all(std::span<const Edit> edits) {
  std::vector<Effect> effects;
  effects.reserve(edits.size());
  for (const Edit& edit : edits) effects.push_back(effect_of(edit));
  transaction_.all_or_nothing([&] {
    for (const Effect& effect : effects) remove_entries(effect);
    for (std::size_t i = 0; i < edits.size(); ++i) {
      check_unique(edits[i], effects[i]);
      write(edits[i], effects[i]);
    }
  });
  if (!edits.empty()) update_catalog();
}

DocumentWriter::Effect DocumentWriter::effect_of(const Edit& edit) {
  assert(edit.before || edit.after);
  assert((edit.after ? edit.after : edit.before)->front().name == "_id" && "the document is prepared");
  if (edit.after) transaction_.check_document(*collection_, edit.before, *edit.after);
  scratch_.clear();
  bson::append_key(scratch_, (edit.after ? edit.after : edit.before)->front().value);
  Effect effect{std::string(scratch_.view())};
  const auto entries_of = [&](const std::optional<bson::View>& document) {
    std::vector<IndexEntry> entries;
    for (const Index& index : document ? std::span(collection_->indexes) : std::span<const Index>()) {
      const auto keep = [&](const Record& entry) {
        entries.push_back({&index, std::string(entry.key), std::string(entry.value)});
      };
      if (index_entries(index, *document, effect.id_key, keep) && !index.multikey) newly_multikey_.push_back(index.id);
    }
    return entries;
  };
  const std::vector<IndexEntry> before = entries_of(edit.before);
  std::vector<IndexEntry> after = entries_of(edit.after);
  if (before.empty()) return {std::move(effect.id_key), {}, std::move(after)};
  std::ranges::set_difference(before, after, std::back_inserter(effect.removed));
  std::ranges::set_difference(after, before, std::back_inserter(effect.added));
  return effect;
}

// New ids mostly ascend, and then need no lookup. But an optimistic transaction that read the last key would conflict
// with every other insert.
bool DocumentWriter::is_taken(const std::string& id_key) {
  if (++inserts_ == lookups_before_seeking && !transaction_.is_optimistic()) {
    const CursorPointer last = transaction_.scan(collection_->id, {}, Direction::Backward);
    highest_ = last->next() ? last->record().key : "";
  }
  if (highest_ && id_key > *highest_) {
    *highest_ = id_key;
    return false;
  }
  return transaction_.get(collection_->id, id_key, found_);
}

void DocumentWriter::check_unique(const Edit& edit, const Effect& effect) {
  if (!edit.before && is_taken(effect.id_key)) fail_duplicate(collection_->name, nullptr, *edit.after);
  for (const IndexEntry& entry : effect.added) {
    if (entry.index->unique && transaction_.get(entry.index->id, entry.key, found_))
      fail_duplicate(collection_->name, entry.index, *edit.after, entry.key);
  }
}

void DocumentWriter::remove_entries(const Effect& effect) {
  for (const IndexEntry& entry : effect.removed) transaction_.erase(entry.index->id, entry.key);
}

void DocumentWriter::write(const Edit& edit, const Effect& effect) {
  for (const IndexEntry& entry : effect.added) transaction_.put(entry.index->id, entry.key, entry.value);
  if (edit.after) {
    transaction_.put(collection_->id, effect.id_key, edit.after->bytes());
  } else {
    transaction_.erase(collection_->id, effect.id_key);
  }
  if (!edit.before || !edit.after) transaction_.add_to_count(collection_->id, edit.after ? 1 : -1);
  if (keeps_journal_) transaction_.journal(collection_->id).add(effect.id_key);
  const Announcement::Kind kind = !edit.before ? Announcement::Kind::Insert
                                  : edit.after ? Announcement::Kind::Update
                                               : Announcement::Kind::Delete;
  transaction_.announce(kind, collection_->name, (edit.after ? edit.after : edit.before)->front().value);
  transaction_.describe(
      [&] { return document_event(collection_->name, edit.before, edit.after, edit.is_replacement); });
}

void DocumentWriter::update_catalog() {
  if (defined_ && newly_multikey_.empty()) return;
  defined_ = true;
  CollectionEntry changed = *collection_;
  for (Index& index : changed.indexes) index.multikey |= std::ranges::contains(newly_multikey_, index.id);
  newly_multikey_.clear();
  collection_ = transaction_.define(std::move(changed));
}

}  // namespace docfold::storage
