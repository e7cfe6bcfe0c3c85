// Runs a plan as a chain of cursors: ranges, ids, documents, filter, sort, skip and limit.
#include <algorithm>
#include <unordered_set>

#include "lib/query/text/score.h"
#include "lib/query/text/text_search.h"
#include "storage/cursors.h"
#include "storage/documents.h"
#include "storage/plan.h"
#include "storage/sort/sorter.h"

namespace docfold::storage {
namespace {

/// What the cursors of one query share.
struct QueryState {
  const Reader& reader;
  CollectionPointer collection;
  Plan plan;
  Resources resources;
  SpillFile spill;
  InterruptPoll poll{resources.interrupt};
  Examined ignored = {};
  Examined* examined = &ignored;
  RunSet sorted = {};
  /// How many documents will be read if every one matches.
  std::uint64_t fewest_wanted = UINT64_MAX;
};

/// The records of the plan's ranges, one range after another.
CursorPointer read_ranges(QueryState& state) {
  return make_cursor(
      [&state, opened = std::size_t{0}, current = CursorPointer(), found = std::string()](Record& record) mutable {
        const Plan& plan = state.plan;
        const RangeId id = plan.index != nullptr ? plan.index->id : state.collection->id;
        while (!current || !current->next()) {
          if (opened == plan.ranges.size()) return false;
          const bson::KeyRange& range =
              plan.ranges[plan.direction == Direction::Forward ? opened : plan.ranges.size() - 1 - opened];
          ++opened;
          const bool lookup = plan.index == nullptr && query::is_point(range);
          current = lookup ? nullptr : state.reader.scan(id, range, plan.direction);
          if (lookup && state.reader.get(id, range.begin, found)) {
            record = {range.begin, found};
            return true;
          }
        }
        record = current->record();
        return true;
      });
}

/// Turns index entries into records whose keys are `_id` keys, each once.
class IdCursor final : public RecordCursor {
 public:
  explicit IdCursor(QueryState& state) : state_(state), index_(*state.plan.index), entries_(read_ranges(state)) {}

  bool next() override {
    if (state_.plan.tie_fields) return next_of_ties(*state_.plan.tie_fields);
    while (next_entry()) {
      record_.key = IndexValue(index_, entries_->record().value, 0).id_key;
      if (!index_.multikey || seen_.emplace(record_.key).second) return true;
    }
    return false;
  }

 private:
  bool next_entry() {
    state_.poll.tick();
    more_ = entries_->next();
    state_.examined->keys += more_ ? 1 : 0;
    return more_;
  }

  bool next_of_ties(std::size_t fields) {
    if (!ties_) next_entry();
    do {
      if (ties_ && ties_->next()) continue;
      if (!more_) return false;
      sort_ties(fields);
      ties_->next();
    } while (ties_->record().key == id_.view());
    id_.assign(ties_->record().key);
    record_.key = id_.view();
    return true;
  }

  void sort_ties(std::size_t fields) {
    const Record& entry = entries_->record();
    const std::string shared(entry.key.substr(0, IndexValue(index_, entry.value, fields).leading_size));
    Sorter sorter(state_.spill, state_.resources.memory_limit);
    do {
      sorter.add({IndexValue(index_, entry.value, 0).id_key, {}});
    } while (next_entry() && entry.key.starts_with(shared));
    sorted_ = RunSet({&sorter, 1}, state_.spill, state_.resources);
    ties_ = sorted_.open();
  }

  QueryState& state_;
  const Index& index_;
  CursorPointer entries_;
  bool more_ = false;
  std::unordered_set<std::string> seen_;
  RunSet sorted_;
  CursorPointer ties_;
  Buffer id_;
};

/// Looks up the documents that have these ids. It reads ahead in key order, in batches that double, so that each block
/// of the collection is unpacked once for many of them.
class FetchCursor final : public RecordCursor {
 public:
  FetchCursor(QueryState& state, CursorPointer ids) : state_(state), ids_(std::move(ids)) {}

  bool next() override {
    while (next_ < batch_.size() || read_ahead()) {
      record_ = batch_[next_++];
      if (record_.value.empty() && state_.reader.get(state_.collection->id, record_.key, found_))
        record_.value = found_;
      if (!record_.value.empty()) return true;
    }
    return false;
  }

 private:
  static constexpr std::uint64_t first_batch = 128;
  static constexpr std::size_t most_bytes_ahead = 16 << 20;

  std::size_t batch_size() const {
    if (fetched_ == 0) return std::clamp<std::uint64_t>(state_.fewest_wanted, 1, first_batch);
    return std::min(fetched_, 1 + most_bytes_ahead / (fetched_bytes_ / fetched_));
  }

  bool read_ahead() {
    kept_.reset();
    batch_.clear();
    next_ = 0;
    for (const std::size_t wanted = batch_size(); more_ && batch_.size() < wanted && kept_.used() < most_bytes_ahead;) {
      more_ = ids_->next();
      if (more_) batch_.push_back({kept_.copy(ids_->record().key)});
    }
    std::vector<Record*> by_key;
    by_key.reserve(batch_.size());
    for (Record& entry : batch_) by_key.push_back(&entry);
    std::ranges::sort(by_key, {}, &Record::key);
    std::vector<std::string_view> keys;
    keys.reserve(batch_.size());
    for (const Record* entry : by_key) keys.push_back(entry->key);
    state_.reader.get_each(state_.collection->id, keys, [&](std::size_t place, std::string_view document) {
      state_.poll.tick();
      ++fetched_;
      fetched_bytes_ += sizeof(Record) + keys[place].size() + document.size();
      // What does not fit is looked up again in its turn.
      if (kept_.used() < 2 * most_bytes_ahead) by_key[place]->value = kept_.copy(document);
    });
    return !batch_.empty();
  }

  QueryState& state_;
  CursorPointer ids_;
  bool more_ = true;
  std::size_t fetched_ = 0;
  std::size_t fetched_bytes_ = 0;
  std::string found_;
  Arena kept_;
  std::vector<Record> batch_;
  std::size_t next_ = 0;
};

/// A document that several clauses match comes with the first of them.
CursorPointer read_clauses(QueryState& state, const query::Filter& filter) {
  return make_cursor([&state, filter, opened = std::size_t{0}, current = CursorPointer()](Record& record) mutable {
    const std::span<const query::Filter> clauses = state.plan.clauses;
    const auto matches = [&](const query::Filter& clause) { return clause.matches(current->document()); };
    do {
      while (!current || !current->next()) {
        if (opened == clauses.size()) return false;
        current = run_query(state.reader, state.collection, {clauses[opened++]}, state.resources.interrupt,
                            state.resources.memory_limit, state.examined);
      }
    } while (!matches(filter) || std::ranges::any_of(clauses.first(opened - 1), matches));
    record = current->record();
    return true;
  });
}

CursorPointer read_matches(QueryState& state, const query::Filter& filter) {
  if (!state.plan.clauses.empty()) return read_clauses(state, filter);
  CursorPointer source = state.plan.index != nullptr
                             ? std::make_unique<FetchCursor>(state, std::make_unique<IdCursor>(state))
                             : read_ranges(state);
  const bool is_found =
      state.plan.index != nullptr && state.plan.index->text && filter.text_search()->is_decided_by_index();
  return make_cursor(
      [&state, filter = is_found ? filter.without_text() : filter, source = std::move(source)](Record& record) {
        while (source->next()) {
          state.poll.tick();
          ++state.examined->documents;
          if (filter.matches(source->document())) {
            record = source->record();
            return true;
          }
        }
        return false;
      });
}

CursorPointer with_scores(CursorPointer documents, const query::Filter& filter) {
  return make_cursor([documents = std::move(documents), filter, scored = Buffer()](Record& record) mutable {
    if (!documents->next()) return false;
    scored.clear();
    query::with_score(documents->document(),
                      bson::make_value(filter.text_search()->score(documents->document())).get())(scored);
    record = {documents->record().key, scored.view()};
    return true;
  });
}

RunSet sort_documents(QueryState& state, RecordCursor& documents, const Query& query) {
  Sorter sorter(state.spill, state.resources.memory_limit,
                query.limit ? std::optional(query.skip + *query.limit) : std::nullopt);
  for (Buffer key; documents.next(); key.clear()) {
    query.sort.append_sort_key(key, documents.document());
    key.append(documents.record().key);
    sorter.add({key.view(), documents.record().value});
  }
  return {{&sorter, 1}, state.spill, state.resources};
}

}  // namespace

CursorPointer run_query(const Reader& reader, const CollectionPointer& collection, const Query& query,
                        const Interrupt& interrupt, std::size_t memory_limit, Examined* examined) {
  if (!collection) return make_cursor([](Record&) { return false; });
  const std::shared_ptr<QueryState> state(new QueryState{reader,
                                                         collection,
                                                         make_plan(*collection, query),
                                                         {1, memory_limit, interrupt},
                                                         SpillFile(reader.store().spill_folder())});
  if (examined != nullptr) state->examined = examined;
  if (query.limit && !state->plan.sorts) state->fewest_wanted = query.skip + *query.limit;
  CursorPointer documents = read_matches(*state, query.filter);
  if (query.adds_score) documents = with_scores(std::move(documents), query.filter);
  if (state->plan.sorts) {
    state->sorted = sort_documents(*state, *documents, query);
    documents = state->sorted.open();
  }
  return owning(state, window(std::move(documents), query.skip, query.limit));
}

}  // namespace docfold::storage
