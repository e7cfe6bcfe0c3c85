// Records are sorted by `_id`, and merged into the collection. When they are matched by other fields, they are first
// sorted by those, together with the stored documents, to find out their `_id`s.
#include "api/operations/bulk_load.h"

#include <algorithm>

#include "storage/bulk.h"
#include "storage/documents.h"

namespace docfold::api {
namespace {

using Mode = MergeRules::Mode;
using storage::Record;

/// A record's order in the sorter is its number, above these two flags. A stored document's is 0.
constexpr std::uint64_t own_id = 1;
constexpr std::uint64_t may_match = 2;
constexpr int flag_bits = 2;

class BulkLoad final : public RecordSink {
 public:
  BulkLoad(const Context& context, storage::Namespace name, MergeRules rules, unsigned workers)
      : name_(std::move(name)),
        rules_(std::move(rules)),
        resources_(context.resources()),
        spill_(context.store().spill_folder()) {
    resources_.memory_limit /= 2;
    if (rules_.match_fields != std::vector<std::string>{"_id"})
      std::ranges::transform(rules_.match_fields, std::back_inserter(match_paths_),
                             [](const auto& field) { return query::Path(field); });
    while (sorters_.size() < workers) sorters_.emplace_back(spill_, resources_.memory_limit / workers);
  }

  void add(unsigned worker, bson::View document, std::uint64_t number, bool has_own_id) override {
    thread_local Buffer key;
    key.clear();
    append_match_key(key, document);
    const std::uint64_t flags = (has_own_id ? own_id : 0) | (rules_.mode != Mode::Insert ? may_match : 0);
    sorters_[worker].add({key.view(), document.bytes(), number << flag_bits | flags});
  }

  void commit(const Context& context, Reject reject) override {
    resources_.interrupt = context.interrupt;
    storage::WriteTransaction transaction(context.store(), {name_}, context.interrupt);
    const bool is_new = rules_.drop || !transaction.find(name_);
    storage::CollectionEntry target = is_new ? storage::CollectionEntry::with_options(name_, rules_.options)
                                             : storage::existing_or_new(transaction, name_);
    // It is asked here, where a refusal can name its record.
    if (!is_new) validator_ = target.options.validator;
    transaction.bypass_validation();
    if (!match_paths_.empty()) adopt_ids(transaction, target, reject);
    const std::size_t indexes_before = target.indexes.size();
    std::ranges::copy_if(rules_.indexes, std::back_inserter(target.indexes), [&](const storage::Index& index) {
      return !std::ranges::contains(target.indexes, index.name, &storage::Index::name);
    });
    // A store that stays open has to expire documents from now on. Any other does when it next opens.
    const auto expires = [](const storage::Index& index) { return index.expire_after_seconds.has_value(); };
    if (context.client != 0 && std::ranges::any_of(rules_.indexes, expires)) context.instance.start_expiring();
    const auto resolver = [&](std::optional<bson::View> current, const Record& incoming, Buffer& scratch,
                              unsigned /*worker*/) { return resolve(current, incoming, scratch, reject); };
    const auto merge = target.indexes.size() > indexes_before ? storage::merge_by_copying : storage::merge_documents;
    merge(transaction, std::move(target), storage::RunSet(sorters_, spill_, resources_), resolver, resources_,
          storage::ColumnTiming::AtOnce);
    transaction.commit();
  }

 private:
  /// A document that has none of the fields matches by its `_id`.
  void append_match_key(Buffer& key, bson::View document) const {
    const bool by_fields = std::ranges::any_of(
        match_paths_, [document](const query::Path& path) { return static_cast<bool>(path.find(document)); });
    if (!by_fields) return bson::append_key(key, document.front().value);
    key.push('\0');
    for (const query::Path& path : match_paths_) bson::append_key(key, path.find(document));
  }

  void adopt_ids(const storage::WriteTransaction& transaction, const storage::CollectionEntry& target, Reject reject) {
    Buffer key;
    sorters_.emplace_back(spill_, resources_.memory_limit / 2);
    for (const storage::CursorPointer stored = transaction.scan(target.id);
         target.id != storage::RangeId{} && stored->next(); key.clear()) {
      append_match_key(key, stored->document());
      sorters_.back().add(
          {key.view(),
           bson::make_document([&](bson::Builder& out) { out.add(stored->document().front()); }).view().bytes(), 0});
    }
    const storage::RunSet by_fields(sorters_, spill_, resources_);
    bson::OwnedValue id;
    Buffer id_key;
    for (const storage::CursorPointer cursor = by_fields.open(); cursor->next();) {
      const Record& record = cursor->record();
      const bool is_first = record.key != key.view();
      if (is_first) {
        key.assign(record.key);
        id = bson::OwnedValue(cursor->document().front().value);
      }
      if (record.order == 0) continue;
      if ((record.order & own_id) != 0 && !bson::equal(id.get(), cursor->document().front().value) &&
          rules_.mode != Mode::Delete) {
        reject(record.order >> flag_bits,
               {ErrorCode::ImmutableField, "this record matches a document that has another _id"});
        continue;
      }
      const bson::OwnedDocument adopted = bson::make_document([&](bson::Builder& out) {
        for (const bson::Element& field : cursor->document())
          out.add(field.name, out.count() == 0 ? id.get() : field.value);
      });
      if (!is_first || rules_.mode != Mode::Delete)
        sorters_.back().add(
            {bson::key_of(id.get()), adopted.view().bytes(), is_first ? record.order & ~may_match : record.order});
    }
  }

  std::optional<bson::View> resolve(std::optional<bson::View> current, const Record& incoming, Buffer& scratch,
                                    Reject reject) {
    const bson::View fresh(incoming.value.data());
    if (rules_.mode == Mode::Delete) return std::nullopt;
    try {
      if (current && (incoming.order & may_match) == 0) storage::fail_duplicate(name_, nullptr, fresh);
      const bson::View result =
          !current || rules_.mode == Mode::Upsert ? fresh : storage::overlay(*current, fresh, scratch);
      validator_.check(current, result);
      return result;
    } catch (const Error& error) {
      reject(incoming.order >> flag_bits, error);
      return current;
    }
  }

  storage::Namespace name_;
  MergeRules rules_;
  storage::Validator validator_;
  storage::Resources resources_;
  storage::SpillFile spill_;
  std::vector<storage::Sorter> sorters_;
  std::vector<query::Path> match_paths_;
};

}  // namespace

std::unique_ptr<RecordSink> start_bulk_load(const Context& context, storage::Namespace name, MergeRules rules,
                                            unsigned workers) {
  return std::make_unique<BulkLoad>(context, std::move(name), std::move(rules), workers);
}

}  // namespace docfold::api
