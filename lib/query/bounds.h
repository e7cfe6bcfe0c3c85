#pragma once

#include <vector>

#include "lib/locale/collation.h"

namespace docfold::query {

/// A set of values, as ranges of their keys. Comparisons test against one, and the planner scans by one.
class Bounds {
 public:
  enum class Comparison { Equal, Less, LessOrEqual, Greater, GreaterOrEqual };

  /// No value.
  Bounds() = default;
  /// The ranges may overlap, and come in any order. Each needs an end.
  explicit Bounds(std::vector<bson::KeyRange> ranges);

  static Bounds all();
  /// The values that compare so with `operand`, as a filter sees it: only those of its own kind, NaN only with NaN,
  /// and undefined or missing as null.
  static Bounds of(Comparison comparison, bson::ValueView operand, const locale::Collation& collation);

  /// In order, and apart.
  const std::vector<bson::KeyRange>& ranges() const { return ranges_; }
  bool contains(bson::ValueView value, const locale::Collation& collation) const;
  bool contains(const Bounds& other) const;
  /// Whether each range is one value.
  bool only_points() const;
  /// Whether it has strings, or values that can hold some. If not, it is the same under every collation.
  bool depends_on_collation() const;

  Bounds intersect(const Bounds& other) const;

 private:
  std::vector<bson::KeyRange> ranges_;
  /// A bit for each rank that occurs, so that most other values need no key.
  std::uint32_t ranks_ = 0;
};

/// The range that holds one value's key, and longer keys that start with it.
bson::KeyRange point(bson::ValueView value, const locale::Collation& collation = {});
/// Whether `point` made the range.
bool is_point(const bson::KeyRange& range);

}  // namespace docfold::query
