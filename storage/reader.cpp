#include "storage/reader.h"

#include "lib/base/fail.h"
#include "storage/layout.h"

namespace docfold::storage {

CollectionPointer Reader::find(const Namespace& name) const {
  const auto found = catalog().find(name);
  return found != catalog().end() ? found->second : nullptr;
}

CollectionPointer Reader::require(const Namespace& name) const {
  CollectionPointer collection = find(name);
  if (!collection) fail(ErrorCode::NamespaceNotFound, "namespace does not exist: {}", name.to_string());
  return collection;
}

std::uint64_t Reader::count(RangeId range) const {
  std::string value;
  return get(layout::system_range, layout::count_key(range), value) ? layout::read_number(value) : 0;
}

}  // namespace docfold::storage
