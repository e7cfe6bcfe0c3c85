// Small things that several stages need.
#include "mr/pipeline/stage.h"

#include "lib/query/draft.h"

namespace docfold::mr::pipeline {
namespace {

/// Past the limit of a document, since a later stage may take the array apart.
constexpr std::size_t largest_array = 100 << 20;

}  // namespace

Stream empty_stream(Environment& environment) { return stream_of(environment, read_documents({})); }

void push_within_limit(bson::View document, bson::Builder& array) {
  array.push(document);
  if (array.size() > largest_array)
    fail(ErrorCode::ExceededMemoryLimit, "a stage has put more than {} MiB into one array", largest_array >> 20);
}

void push_all(storage::RecordCursor& documents, bson::Builder& array) {
  while (documents.next()) push_within_limit(documents.document(), array);
}

void set_field(query::Draft& draft, const query::Path& path, bson::ValueView value) {
  for (std::size_t size = 1; size < path.size(); ++size) {
    const query::PathParts parent = query::PathParts(path.parts()).first(size);
    if (query::Draft* found = draft.find(parent); found != nullptr && !found->is_document())
      draft.set(parent, bson::View().value());
  }
  value ? draft.set(path.parts(), value) : draft.unset(path.parts());
}

bson::View with_field(bson::View document, const query::Path& path, bson::ValueView value, Buffer& out) {
  query::Draft draft(document.value());
  set_field(draft, path, value);
  draft.write(out);
  return bson::View(out.data());
}

std::vector<query::Path> read_field_names(const StageSource& source, bson::View names) {
  std::vector<query::Path> paths;
  for (const bson::Element& name : names) {
    if (!name.value.is(bson::Type::String))
      fail(ErrorCode::TypeMismatch, "{} needs names of fields, not {}", source.name, type_name(name.value.type()));
    paths.push_back(query::field_path(name.value.as_string()));
  }
  return paths;
}

}  // namespace docfold::mr::pipeline
