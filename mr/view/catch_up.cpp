#include <map>

#include "mr/view/stored_rows.h"
#include "storage/document_writer.h"

namespace docfold::mr::view {
namespace {

/// A catch-up is one batch in memory. One that outgrows this share of the memory limit gives way to a build.
constexpr std::size_t share_of_memory = 4;

class CatchUp {
 public:
  struct TooLarge {};

  CatchUp(storage::WriteTransaction& upkeep, const storage::CollectionEntry& view, const ViewJob& job,
          FunctionRef<void(bson::ValueView)> changed)
      : upkeep_(upkeep),
        view_(view),
        job_(job.job),
        worker_(*job.program, job_.resources),
        mapper_(job, worker_),
        reducer_(job, worker_),
        changed_(changed) {}

  void run(const storage::Snapshot& snapshot, storage::RangeId source, std::span<const std::string> id_keys) {
    forget_old_emits(map_changed(snapshot, source, id_keys));
    storage::DocumentWriter writer(upkeep_, view_.name);
    for (const auto& [key, by_id] : touched_) {
      job_.resources.interrupt.check();
      std::vector<Replacement> replacements;
      for (const auto& [id_key, entries] : by_id) replacements.push_back({id_key, entries});
      if (!replace_values(key, replacements)) continue;
      const bson::KeyRange records = bson::KeyRange::with_prefix(key);
      write_document(
          key, reduce_stored(upkeep_, view_.view->values, {{&records, 1}}, reducer_, job_.resources.interrupt), writer);
    }
    if (has_array_keys_ && !view_.view->has_array_keys) {
      storage::CollectionEntry entry = *upkeep_.require(view_.name);
      entry.view->has_array_keys = true;
      upkeep_.define(std::move(entry));
    }
  }

 private:
  void spend(std::size_t bytes) {
    if ((spent_ += bytes + 100) > job_.resources.memory_limit / share_of_memory) throw TooLarge{};
  }

  void store(storage::RangeId range, const std::string& key, std::string_view bytes) {
    spend(bytes.size());
    if (bytes.empty()) return upkeep_.erase(range, key);
    upkeep_.put(range, key, bytes);
  }

  /// Returns the documents' new entries in `emitted`.
  std::vector<Replacement> map_changed(const storage::Snapshot& snapshot, storage::RangeId source,
                                       std::span<const std::string> id_keys) {
    std::vector<Replacement> emitted;
    std::string document;
    for (const std::string& id_key : id_keys) {
      job_.resources.interrupt.check();
      Buffer& keys = emitted.emplace_back(id_key).entries;
      if (!snapshot.get(source, id_key, document) || !job_.input.query.filter.matches(bson::View(document.data())))
        continue;
      mapper_.map(bson::View(document.data()), keys,
                  [&](bson::ValueView /*key*/, std::string_view key, const ListEntry& entry) {
                    spend(entry.bytes.size());
                    touched_[std::string(key)][id_key].append(entry.bytes);
                  });
    }
    return emitted;
  }

  void forget_old_emits(const std::vector<Replacement>& emitted) {
    const BlockList list{upkeep_, view_.view->emitted, "", emitted_block_size};
    const auto write = [&](std::string_view bound, std::string_view block) {
      store(list.range, std::string(bound), block);
    };
    list.replace(emitted, write, [&](const ListEntry& old) {
      spend(old.bytes.size());
      for (const char* at = old.content.begin(); at != old.content.end();)
        touched_[std::string(take_sized(at))].try_emplace(std::string(old.id_key));
    });
  }

  /// Edits one of a key's lists, and then the summaries of the blocks that this changes.
  void replace_at(unsigned level, const std::string& key, std::span<const Replacement> replacements,
                  FunctionRef<void(const ListEntry&)> removed) {
    const BlockList list{upkeep_, view_.view->values, list_prefix(key, level), block_size_at(level)};
    std::vector<Replacement> summaries;
    const auto write = [&](std::string_view bound, std::string_view block) {
      store(list.range, list.prefix + std::string(bound), block);
      if (bound == open_bound) return;
      Replacement& summary = summaries.emplace_back(std::string(bound));
      if (!block.empty()) reducer_.summarize(level, bound, block, summary.entries);
    };
    list.replace(replacements, write, removed);
    if (!summaries.empty()) replace_at(level + 1, key, summaries, [](const ListEntry& /*old*/) {});
  }

  /// Returns whether that changed any.
  bool replace_values(const std::string& key, std::span<const Replacement> replacements) {
    Buffer removed;
    replace_at(0, key, replacements, [&](const ListEntry& old) { removed.append(old.bytes); });
    Buffer added;
    for (const Replacement& replacement : replacements) added.append(replacement.entries.view());
    if (added.view() == removed.view()) return false;
    const bson::ValueView emitted = first_key((added.empty() ? removed : added).view());
    has_array_keys_ |= emitted.is(bson::Type::Array);
    changed_(emitted);
    return true;
  }

  void write_document(const std::string& key, std::optional<bson::View> after, storage::DocumentWriter& writer) {
    std::string before;
    const bool existed = upkeep_.get(view_.id, key, before);
    if (after ? existed && after->bytes() == before : !existed) return;
    spend(after ? after->bytes().size() : 0);
    writer.apply({existed ? std::optional(bson::View(before.data())) : std::nullopt, after});
  }

  storage::WriteTransaction& upkeep_;
  const storage::CollectionEntry& view_;
  const Job& job_;
  ScriptWorker worker_;
  EntryMapper mapper_;
  EntryReducer reducer_;
  FunctionRef<void(bson::ValueView)> changed_;
  bool has_array_keys_ = false;
  std::size_t spent_ = 0;
  /// By key and then by `_id`: the entries that the key's list is to have.
  std::map<std::string, std::map<std::string, Buffer>> touched_;
};

}  // namespace

bool catch_up(storage::WriteTransaction& upkeep, const storage::CollectionEntry& view,
              const storage::Snapshot& snapshot, const ViewJob& job, FunctionRef<void(bson::ValueView key)> changed) {
  const std::optional<Basis> old = Basis::of_view(snapshot, view);
  const Basis now = Basis::of_source(snapshot, view.view->source);
  if (!old || old->source != now.source || old->surroundings != now.surroundings) return false;
  const auto ids = storage::changed_since(snapshot, *snapshot.require(view.view->source), old->position);
  if (!ids) return false;
  try {
    CatchUp(upkeep, view, job, changed).run(snapshot, now.source, *ids);
  } catch (const CatchUp::TooLarge&) {
    return false;
  }
  now.record(upkeep, view);
  return true;
}

}  // namespace docfold::mr::view
