#pragma once

#include "lib/locale/collation.h"
#include "lib/query/path.h"

namespace docfold::query {

/// How `$sortArray` and `$push` order an array's items: 1 or -1 for the items themselves, or fields with those.
class ItemOrder {
 public:
  /// Throws Error if it is neither.
  ItemOrder(bson::ValueView specification, locale::Collation collation);

  /// Ties keep their order.
  void sort(std::vector<bson::ValueView>& items) const;

 private:
  struct Criterion {
    /// Nothing for the item itself.
    std::optional<Path> path;
    bool descending;
  };

  std::vector<Criterion> criteria_;
  locale::Collation collation_;
};

}  // namespace docfold::query
