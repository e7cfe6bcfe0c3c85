#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "lib/query/bounds.h"
#include "lib/query/expression.h"

namespace docfold::query {

class TextSearch;

using DocumentTest = std::function<bool(bson::View)>;
/// Turns the JavaScript of a `$where` into a test that many threads may call.
using WhereCompiler = std::function<DocumentTest(std::string_view source)>;

/// A leaf of a filter: what one operator asks of one value.
class ValueTestNode {
 public:
  virtual ~ValueTestNode() = default;

  virtual bool passes(bson::ValueView value) const = 0;
  /// The parts of the value that it looks at.
  virtual PathSet paths() const { return PathSet::everything(); }
};

/// Shares a leaf. Safe to call from many threads.
class ValueTest {
 public:
  ValueTest() = default;
  template <class NodeType>
  static ValueTest of(auto&&... arguments) {
    ValueTest test;
    test.node_ = std::make_shared<const NodeType>(std::forward<decltype(arguments)>(arguments)...);
    return test;
  }

  bool operator()(bson::ValueView value) const { return node_->passes(value); }
  PathSet paths() const { return node_->paths(); }

 private:
  std::shared_ptr<const ValueTestNode> node_;
};

/// One node of a compiled filter.
struct Condition {
  enum class Kind { All, Any, None, AtPath, EachAtPath, Expr, Whole };

  Kind kind = Kind::All;
  std::vector<Condition> children = {};

  /// AtPath: holds when `test` passes for some value at `path`; with `items`, the items of an array there count too.
  Path path = {};
  ValueTest test = {};
  bool items = true;
  /// AtPath: every document that it holds for has an index key within these.
  std::optional<Bounds> bounds = {};
  /// AtPath: whether the test is exactly that of being within `bounds`.
  bool exact = false;
  /// AtPath: whether the test is `$exists`.
  bool is_presence = false;
  /// AtPath: the operand of an equality, which an upsert copies.
  bson::ValueView equals = {};
  /// AtPath: whether the test is for one item of an array, as in `$elemMatch`.
  bool on_each_item = false;

  /// EachAtPath: holds when each of these keys, which are sorted and distinct, is that of a value or item at `path`.
  std::vector<std::string> keys = {};

  /// Expr: holds when this is true.
  Expression expression = {};
  /// Whole: `$where`, `$text` or `$jsonSchema`, which may read anything.
  DocumentTest whole = {};
  /// Whole: set if it is `$text`.
  std::shared_ptr<const TextSearch> text = {};

  /// `position` gets the array position at which it held, if it went through an array.
  bool matches(bson::View document, std::string_view* position = nullptr) const;
  /// Takes the value to be all there is at its paths.
  bool matches_value(bson::ValueView value) const;
  /// What `matches` reads.
  PathSet paths() const;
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
  static Filter equal_to_any(const Path& path, std::span<const bson::ValueView> values,
                             const locale::Collation& collation);

  bool matches_all() const { return root_ == nullptr; }
  bool matches(bson::View document, std::string_view* position = nullptr) const {
    return matches_all() || root_->matches(document, position);
  }

  /// Empty unless it was made from one.
  bson::View specification() const { return specification_; }
  /// That of its conditions' bounds.
  const locale::Collation& collation() const { return collation_; }
  /// Null unless it has `$text`.
  const TextSearch* text_search() const;
  PathSet paths() const { return matches_all() ? PathSet() : root_->paths(); }

  /// The conditions that must all hold, in the order in which they are tried.
  std::span<const Condition> conjuncts() const;
  /// The same, each as a filter. An `$expr` or a `$where` can throw, so try one only where those before it hold.
  std::vector<Filter> conjunct_filters() const;
  /// For one of those: its clauses if it is an `$or`, and otherwise none.
  std::vector<Filter> alternatives() const;
  /// Without a `$text` that is among its conjuncts.
  Filter without_text() const;

 private:
  Filter with_root(const Condition& part) const;

  /// It also keeps the specification alive, which the conditions borrow.
  std::shared_ptr<const Condition> root_;
  bson::View specification_;
  locale::Collation collation_;
};

/// Whether it is like `{$gt: 1}`, and not like `{size: 1}` or `{$or: […]}`.
bool is_value_condition(bson::View specification);

/// The test that `$elemMatch` and `$pull` apply to each item of an array. It borrows `specification`.
ValueTest item_test(bson::View specification, const locale::Collation& collation);

}  // namespace docfold::query
