#include "storage/reader.h"

#include "lib/base/fail.h"
#include "storage/layout.h"

namespace docfold::storage {

void Reader::get_each(RangeId range, std::span<const std::string_view> keys, FoundVisitor visit) const {
  std::string value;
  for (std::size_t place = 0; place < keys.size(); ++place) {
    if (get(range, keys[place], value)) visit(place, value);
  }
}

CollectionPointer Reader::require(const Namespace& name) const {
  CollectionPointer collection = find(name);
  if (!collection) fail(ErrorCode::NamespaceNotFound, "namespace does not exist: {}", name.to_string());
  return collection;
}

Counts Reader::counts(RangeId documents) const {
  Counts stored;
  if (std::string value; get(layout::system_range, layout::count_key(documents), value))
    copy_bytes(reinterpret_cast<char*>(&stored), std::string_view(value).substr(0, sizeof stored));
  return stored;
}

}  // namespace docfold::storage
