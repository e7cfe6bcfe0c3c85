#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "lib/query/bounds.h"
#include "lib/query/expression.h"

namespace docfold::query {

using DocumentTest = std::function<bool(bson::View)>;
/// Turns the JavaScript of a `$where` into a test that many threads may call.
using WhereCompiler = std::function<DocumentTest(std::string_view source)>;

/// One node of a compiled filter.
struct Condition {
  enum class Kind { All, Any, None, AtPath, OnDocument };

  Kind kind = Kind::All;
  std::vector<Condition> children = {};

  /// AtPath: holds when `test` passes for some value at `path`; with `items`, the items of an array there count too.
  Path path = {};
  std::function<bool(bson::Value)> test = {};
  bool items = true;
  /// AtPath: every document that it holds for has an index key within these.
  std::optional<Bounds> bounds = {};
  /// AtPath: whether the test is exactly that of being within `bounds`.
  bool exact = false;
  /// AtPath: whether the test is `$exists`.
  bool is_presence = false;
  /// AtPath: the operand of an equality, which an upsert copies.
  bson::Value equals = {};
  /// AtPath: whether the test is for one item of an array, as in `$elemMatch`.
  bool on_each_item = false;

  /// OnDocument.
  DocumentTest document_test = {};

  /// `position` gets the array position at which it held, if it went through an array.
  bool matches(bson::View document, std::string_view* position = nullptr) const;
  /// Takes the value to be all there is at its paths.
  bool matches_value(bson::Value value) const;
};

/// A MongoDB query filter, compiled once and applied to BSON bytes. Copies are cheap, and safe to use from many
/// threads.
class Filter {
 public:
  /// Matches every document.
  Filter() = default;
  /// Copies the specification. Throws Error if it is invalid, or uses `$where` and there is no `where`.
  explicit Filter(bson::View specification, const WhereCompiler& where = {}, const Constants& constants = {});
  /// Matches where the path has a value equal to one of these. Unlike `$in`, it takes every value literally.
  static Filter equal_to_any(const Path& path, std::span<const bson::Value> values);

  bool matches_all() const { return compiled_ == nullptr; }
  bool matches(bson::View document, std::string_view* position = nullptr) const {
    return matches_all() || compiled_->root.matches(document, position);
  }

  bson::View specification() const { return matches_all() ? bson::View() : compiled_->specification.view(); }
  /// The conditions that must all hold.
  std::span<const Condition> conjuncts() const;

 private:
  struct Compiled {
    bson::Document specification;
    Condition root;
  };

  std::shared_ptr<const Compiled> compiled_;
};

/// Whether it is like `{$gt: 1}`, and not like `{size: 1}` or `{$or: […]}`.
bool is_value_condition(bson::View specification);

/// The test that `$elemMatch` and `$pull` apply to each item of an array. It borrows `specification`.
std::function<bool(bson::Value)> item_test(bson::View specification);

}  // namespace docfold::query
