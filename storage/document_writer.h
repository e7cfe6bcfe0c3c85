#pragma once

#include "storage/documents.h"

namespace docfold::storage {

/// Changes one collection's documents within a transaction, and keeps its indexes and count in step. The documents
/// must be prepared. A call that throws Error has changed nothing. The first insert creates the collection.
/// While it lasts, nothing else may write to the collection.
class DocumentWriter {
 public:
  /// No `before` is an insert, and no `after` a delete. Both have the same `_id`.
  struct Edit {
    std::optional<bson::View> before;
    std::optional<bson::View> after;
    /// Whether the change feed should give the whole document, and not what differs.
    bool is_replacement = false;
  };

  DocumentWriter(WriteTransaction& transaction, Namespace name);

  void apply(const Edit& edit);
  void insert(bson::View document) { apply(Edit{std::nullopt, document}); }
  void erase(bson::View document) { apply(Edit{document, std::nullopt}); }

  /// Unique indexes judge only the outcome of them all, so two documents can trade values.
  void apply_all(std::span<const Edit> edits);

 private:
  struct IndexEntry {
    const Index* index;
    std::string key;
    std::string value;

    auto operator<=>(const IndexEntry&) const = default;
  };

  /// What an edit does to the collection's ranges.
  struct Effect {
    std::string id_key;
    std::vector<IndexEntry> removed = {};
    std::vector<IndexEntry> added = {};
  };

  Effect effect_of(const Edit& edit);
  bool is_taken(const std::string& id_key);
  void check_unique(const Edit& edit, const Effect& effect);
  void remove_entries(const Effect& effect);
  void write(const Edit& edit, const Effect& effect);
  void update_catalog();

  WriteTransaction& transaction_;
  CollectionPointer collection_;
  bool defined_;
  bool keeps_journal_ = false;
  std::vector<RangeId> newly_multikey_;
  std::size_t inserts_ = 0;
  /// Once it has been looked up: no document has a key above this.
  std::optional<std::string> highest_;
  Buffer scratch_;
  std::string found_;
};

}  // namespace docfold::storage
