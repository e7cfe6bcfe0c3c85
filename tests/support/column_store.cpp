#include "tests/support/column_store.h"

#include <fmt/format.h>

#include "api/commands/commands.h"
#include "storage/columns/column_upkeep.h"

namespace docfold::testing {
namespace {

storage::ColumnOptions options_for(ColumnState state, std::uint64_t segment_rows) {
  return {.fewest_documents = 1, .segment_rows = segment_rows, .background_upkeep = state == ColumnState::Rebuilding};
}

bson::OwnedDocument removal(std::string_view id) {
  return json(fmt::format("{{'delete': 'input', 'deletes': [{{'q': {{'_id': {}}}, 'limit': 1}}]}}", id));
}

bson::OwnedDocument insertion(bson::View document) {
  return bson::make_document([&](bson::Builder& command) {
    command.add("insert", "input").add("documents", bson::array([&](bson::Builder& list) { list.push(document); }));
  });
}

bson::OwnedDocument with_id(bson::View document, const auto& id) {
  return bson::make_document([&](bson::Builder& out) {
    out.add("_id", id);
    for (const bson::Element& field : document) {
      if (field.name != "_id") out.add(field);
    }
  });
}

}  // namespace

ColumnStore::ColumnStore(std::vector<bson::OwnedDocument> documents, ColumnState state, std::uint64_t segment_rows)
    : TestStore({.columns = options_for(state, segment_rows)}), documents_(std::move(documents)) {
  if (state == ColumnState::Absent || state == ColumnState::Fresh) {
    insert("input", documents_);
  } else {
    load_stale(segment_rows);
  }
  if (state == ColumnState::Fresh) instance.store.column_upkeep().run_now();
  if (state != ColumnState::Rebuilding) return;
  writer_ = std::jthread([this](const std::stop_token& stop) {
    for (Dice dice(0); !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(1)))
      CHECK(error_of([&] { write_again(dice.pick(documents_)); }) == "no error");
  });
}

void ColumnStore::load_stale(std::uint64_t segment_rows) {
  // Changes this far apart leave every segment in use.
  const std::size_t spacing = std::max<std::size_t>(30, segment_rows / 8);
  const auto other = json("{'n': 99, 'm': 99, 't': 'old', 'a': [99], 'b': 99, 'o': {'old': 1}}");
  Dice dice(documents_.size());
  std::vector<bson::OwnedDocument> before;
  std::vector<bson::OwnedDocument> changes;
  std::size_t next_change = dice.below(2) * dice.below(spacing);
  for (std::size_t id = 0; id < documents_.size(); ++id) {
    const bson::OwnedDocument& document = documents_[id];
    if (id != next_change) {
      before.push_back(document);
      continue;
    }
    next_change += spacing;
    switch (dice.below(3)) {
      case 0: changes.push_back(insertion(document)); break;
      case 1:
        before.push_back(with_id(other, id));
        changes.push_back(removal(std::to_string(id)));
        changes.push_back(insertion(document));
        break;
      default:
        before.push_back(document);
        before.push_back(with_id(other, static_cast<double>(id) + 0.5));
        changes.push_back(removal(fmt::format("{}.5", id)));
    }
  }
  insert("input", before);
  instance.store.column_upkeep().run_now();
  for (const bson::OwnedDocument& change : changes) run(change);
}

void ColumnStore::write_again(bson::View document) {
  api::Context{instance}.write({{"test", "input"}}, [&](storage::WriteTransaction& transaction) {
    api::Context within{.instance = instance, .transaction = &transaction};
    Buffer replies;
    api::run_command(within, "test", removal(show(document["_id"])), replies);
    api::run_command(within, "test", insertion(document), replies);
  });
}

std::vector<bson::OwnedDocument> copies(std::span<const bson::OwnedDocument> kinds, std::size_t count, Dice& dice) {
  std::vector<bson::OwnedDocument> documents;
  while (documents.size() < count) documents.push_back(with_id(dice.pick(kinds), documents.size()));
  return documents;
}

}  // namespace docfold::testing
