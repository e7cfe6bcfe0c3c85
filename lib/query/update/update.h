#pragma once

#include "lib/query/projection.h"
#include "lib/query/update/modifiers.h"

namespace docfold::query {

class Draft;

/// A compiled update: operators, a replacement, or a pipeline. It borrows its specifications. Safe to use from many
/// threads.
class DocumentUpdate {
 public:
  /// `specification` is a document, or an array for a pipeline. Throws Error if it is invalid.
  DocumentUpdate(bson::ValueView specification, bson::View array_filters, const Constants& constants = {});

  bool is_replacement() const { return kind_ == Kind::Replacement; }

  /// The document after the update. `filter` is the one that found it, for `$`. Throws Error if the update does not fit
  /// the document, or would change its `_id`.
  bson::OwnedDocument apply(bson::View document, const Filter& filter) const;
  /// The document that an upsert inserts, from the filter's equalities. It may lack an `_id`.
  bson::OwnedDocument insertion(const Filter& filter) const;

 private:
  enum class Kind { Replacement, Operators, Pipeline };

  struct FieldUpdate {
    Path path;
    Modifier modifier;
    /// For `$rename`, whose `path` is the destination.
    Path source = {};
  };

  using Parts = std::vector<std::string>;
  using Targets = std::vector<std::pair<Parts, const FieldUpdate*>>;

  void parse_operators(bson::View operators, const locale::Collation& collation);
  void add_step(std::string_view name, const bson::Element& field, const locale::Collation& collation);
  void parse_array_filters(bson::View filters, const Constants& constants);
  void expand(const FieldUpdate& step, Parts done, Draft& draft, std::string_view position, Targets& targets) const;
  bson::OwnedDocument apply_operators(bson::View document, std::string_view position, bool inserting) const;
  bson::OwnedDocument change(bson::View document, std::string_view position, bool inserting) const;

  Kind kind_ = Kind::Replacement;
  bson::View replacement_;
  std::vector<FieldUpdate> steps_;
  bool has_positional_ = false;
  /// By the identifier in `$[identifier]`.
  std::map<std::string, Filter, std::less<>> array_filters_;
  std::vector<Projection> stages_;
};

}  // namespace docfold::query
