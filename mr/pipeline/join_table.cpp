#include "mr/pipeline/join_table.h"

#include <algorithm>
#include <array>
#include <set>

namespace docfold::mr::pipeline {

using bson::ValueView;

JoinTable::JoinTable(const StageSource& source, storage::Namespace from, query::Path field)
    : environment_(source.environment),
      constants_(source.inner_constants()),
      from_(std::move(from)),
      field_(std::move(field)) {}

std::string JoinTable::key_of(ValueView value) const {
  return constants_.collation.key_of(value.is_nullish() ? ValueView(bson::Type::Null) : value);
}

storage::Query JoinTable::query_for(std::span<const ValueView> values) const {
  return {.filter = query::Filter::equal_to_any(field_, values, constants_.collation), .in_id_order = true};
}

void JoinTable::load() const {
  const std::lock_guard lock(loading_);
  if (is_loaded_) return;
  contents_ = {};
  const storage::CollectionPointer collection = environment_.reader->find(from_);
  const bson::OwnedValue any_text = bson::make_value("a");
  if (collection && !collection->options.pipeline_view &&
      !storage::make_plan(*collection, query_for(std::array{any_text.get()})).reads_everything()) {
    contents_.indexed = collection;
    is_loaded_ = true;
    return;
  }
  constexpr std::size_t entry_cost = 96;
  const std::size_t share = environment_.resources.memory_limit / 2;
  std::optional<storage::Sorter> rest;
  const SourcedPipeline everything(environment_, {from_, {}, constants_});
  std::uint64_t place = 0;
  for (const CursorPointer cursor = everything.run().whole(); cursor->next(); ++place) {
    if (!rest && contents_.documents.size() + contents_.offsets.size() * entry_cost > share)
      rest.emplace(environment_.spill, share);
    field_.any(cursor->document(), true, [&](ValueView value, std::string_view /*position*/) {
      if (rest) {
        rest->add({key_of(value), cursor->record().value, place});
      } else {
        contents_.offsets.emplace(key_of(value), contents_.documents.size());
      }
      return false;
    });
    if (!rest) contents_.documents.append(cursor->record().value);
  }
  if (rest) contents_.overflow.emplace(std::span(&*rest, 1), environment_.spill, environment_.resources);
  is_loaded_ = true;
}

void JoinTable::find(std::span<const ValueView> values, FunctionRef<void(bson::View)> visit) const {
  if (!is_loaded_) load();
  if (contents_.indexed) {
    for (const CursorPointer found = storage::run_query(*environment_.reader, contents_.indexed, query_for(values),
                                                        environment_.resources.interrupt);
         found->next();)
      visit(found->document());
    return;
  }
  std::set<std::size_t> offsets;
  std::map<std::uint64_t, bson::OwnedDocument> later;
  for (const ValueView value : values) {
    const std::string key = key_of(value);
    const auto [first, last] = contents_.offsets.equal_range(key);
    std::for_each(first, last, [&](const auto& entry) { offsets.insert(entry.second); });
    if (!contents_.overflow) continue;
    for (const CursorPointer entries = contents_.overflow->open({key, key + '\0'}); entries->next();)
      later.try_emplace(entries->record().order, entries->document());
  }
  for (const std::size_t offset : offsets) visit(bson::View(contents_.documents.data() + offset));
  for (const auto& [place, document] : later) visit(document);
}

}  // namespace docfold::mr::pipeline
