#pragma once

#include "lib/bson/builder.h"
#include "lib/bson/options.h"
#include "lib/locale/collation.h"

namespace docfold::storage {

/// What a collection asks of the documents that are written to it. Copies are cheap, and safe to use from many threads.
class Validator {
 public:
  /// Asks nothing.
  Validator() = default;

  /// Takes `validator`, `validationLevel` and `validationAction`, and keeps any that the options lack. It does not
  /// compile the filter, so that a store opens even if this build cannot.
  void read(bson::Options& options, const locale::Collation& collation);
  void write(bson::Builder& options) const;
  /// Throws Error if the filter is invalid.
  void verify() const;

  bool refuses_any() const { return rules_ != nullptr && level_ != "off" && action_ != "warn"; }
  /// Throws Error (DocumentValidationFailure), naming the field and the rule, if `after` may not be written.
  void check(std::optional<bson::View> before, bson::View after) const;

 private:
  class CompiledRules;

  std::shared_ptr<const CompiledRules> rules_;
  /// Empty for the defaults.
  std::string level_;
  std::string action_;
};

/// A collection with no documents of its own. Each read runs these stages on its source, in the same database.
struct PipelineView {
  std::string source;
  /// An array.
  bson::OwnedDocument stages;
};

/// What `create` takes and `listCollections` gives.
struct CollectionOptions {
  enum class Origin : bool { User, Store };

  /// Leaves other options unread. Throws Error if those from a user are invalid.
  static CollectionOptions read(bson::Options& options, Origin origin);
  bson::OwnedDocument to_bson() const;

  /// For its indexes and queries, unless they name their own.
  locale::Collation collation = {};
  Validator validator = {};
  std::optional<PipelineView> pipeline_view = {};
};

}  // namespace docfold::storage
