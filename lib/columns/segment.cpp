#include "lib/columns/segment.h"

#include <cassert>

#include "lib/query/path.h"

namespace docfold::columns {
namespace {

using query::PathSet;

void read_schema(const char*& at, Column& column, std::size_t& next_chunk) {
  column.chunk_number = next_chunk++;
  const std::uint64_t children = take_varint(at);
  column.fields.resize(children / 2);
  for (Column& field : column.fields) {
    field.name = take_sized(at);
    read_schema(at, field, next_chunk);
  }
  if (children % 2 == 0) return;
  column.items = std::make_unique<Column>();
  read_schema(at, *column.items, next_chunk);
}

/// What is read of each item of an array: see PathSet.
PathSet paths_of_items(const PathSet& paths) {
  PathSet of_items = paths;
  for (const PathSet::Branch& branch : paths.branches()) {
    if (query::array_position(branch.name)) of_items.add(branch.parts);
  }
  return of_items;
}

}  // namespace

Segment::Segment(std::string_view schema, ChunkSource source) : source_(std::move(source)) {
  const char* at = schema.data();
  std::size_t chunks = 0;
  read_schema(at, root_, chunks);
  assert(at == schema.end());
  load(root_, nullptr, 0);
}

void Segment::load(Column& column, const Column* parent, std::size_t place) {
  if (column.is_loaded()) return;
  source_(column.chunk_number, column.chunk);
  column.decode(parent, place);
}

const Column& Segment::ids() {
  // Every stored document starts with its `_id`.
  assert(!root_.fields.empty() && root_.fields.front().name == "_id");
  load(root_.fields.front(), &root_, 0);
  return root_.fields.front();
}

Selection Segment::select(const PathSet& paths) { return select(root_, paths); }

Selection Segment::select(Column& column, const PathSet& paths) {
  std::vector<Selection> fields;
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < column.fields.size(); ++place) {
    Column& field = column.fields[place];
    const PathSet* parts = paths.is_everything() ? &paths : paths.find(field.name);
    if (parts == nullptr || (!source_ && !field.is_loaded())) continue;
    load(field, &column, place);
    fields.push_back(select(field, *parts));
    places.push_back(place);
  }
  std::unique_ptr<Selection> items;
  if (column.items) {
    load(*column.items, nullptr, 0);
    items = std::make_unique<Selection>(select(*column.items, paths_of_items(paths)));
  }
  return {column, std::move(fields), places, std::move(items)};
}

}  // namespace docfold::columns
