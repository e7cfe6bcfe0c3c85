#include "lib/query/prune.h"

#include "lib/bson/builder.h"
#include "lib/query/path.h"

namespace docfold::query {
namespace {

using bson::Type;

Type write_pruned(Buffer& out, bson::ValueView value, const PathSet& paths);

void add_pruned(bson::Builder& out, const bson::Element& element, const PathSet& paths) {
  out.add(element.name, [&](Buffer& to) { return write_pruned(to, element.value, paths); });
}

/// A name that is an index may mean an item's field or an item, so each item keeps the parts for both.
PathSet parts_of_items(const PathSet& paths) {
  PathSet parts = paths;
  for (const PathSet::Branch& branch : paths.branches()) {
    if (array_position(branch.name)) parts.add(branch.parts);
  }
  return parts;
}

void add_items(bson::Builder& out, bson::View array, const PathSet& parts) {
  for (const bson::Element& item : array) add_pruned(out, item, parts);
}

Type write_pruned(Buffer& out, bson::ValueView value, const PathSet& paths) {
  if (paths.is_everything() || !value.is_container()) return bson::write(out, value);
  bson::Builder kept(out);
  if (value.is(Type::Document)) {
    for (const bson::Element& field : value.as_document()) {
      if (const PathSet* parts = paths.find(field.name)) add_pruned(kept, field, *parts);
    }
  } else if (names_a_position(paths)) {
    add_items(kept, value.as_document(), parts_of_items(paths));
  } else {
    add_items(kept, value.as_document(), paths);
  }
  kept.finish();
  return value.type();
}

}  // namespace

bson::View prune(bson::View document, const PathSet& paths, Buffer& out) {
  const std::size_t start = out.size();
  write_pruned(out, document.value(), paths);
  return bson::View(out.data() + start);
}

}  // namespace docfold::query
