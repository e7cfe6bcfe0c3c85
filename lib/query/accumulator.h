#pragma once

#include <map>
#include <string>
#include <vector>

#include "lib/query/number.h"

namespace docfold::query {

/// `$sum` and its kin: takes values in order, and gives one. It keeps copies of what it needs.
class Accumulator {
 public:
  enum class Kind {
    Sum,
    Mean,
    Minimum,
    Maximum,
    First,
    Last,
    Push,
    AddToSet,
    MergeObjects,
    PopulationDeviation,
    SampleDeviation
  };

  static std::optional<Kind> named(std::string_view name);

  explicit Accumulator(Kind kind) : kind_(kind) {}

  /// Throws Error if what it keeps grows past 100 MiB.
  void add(bson::ValueView value);
  Sum& sum() { return sum_; }

  /// Appends the result's payload, and starts afresh.
  bson::Type finish(Buffer& out);

 private:
  void keep(bson::ValueView value);
  void keep_only(bson::ValueView value);
  bool is_new_extreme(bson::ValueView value) const;
  void merge(bson::ValueView value);
  void add_to_deviation(double number);
  bson::Type write_result(Buffer& out) const;

  Kind kind_;
  Sum sum_;
  /// Tagged values, back to back.
  Buffer kept_;
  /// For a set, by key; for merged objects, by name. Where in `kept_` each value is.
  std::map<std::string, std::size_t, std::less<>> places_;
  std::vector<std::string_view> names_;
  double count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

}  // namespace docfold::query
