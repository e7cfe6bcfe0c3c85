#include "storage/index.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/query/text/text_fields.h"

namespace docfold::storage {
namespace {

std::string default_index_name(bson::View keys) {
  std::string name;
  for (const bson::Element& field : keys) {
    name += fmt::format("{}{}_", name.empty() ? "" : "_", field.name);
    name += field.value.is_number() ? fmt::format("{}", field.value.to_double()) : "text";
  }
  return name;
}

/// The planner has to be able to tell when a query stays within the filter.
void check_partial_filter(bson::View filter) {
  constexpr std::string_view allowed[] = {"$eq", "$gt", "$gte", "$lt", "$lte", "$exists", "$type", "$in"};
  const auto refuse = [](std::string_view what) {
    fail(ErrorCode::CannotCreateIndex, "unsupported expression in partial index: {}", what);
  };
  for (const auto& [name, value] : filter) {
    if (name == "$and" || name == "$or") {
      for (const bson::Element& clause : value.as_document()) check_partial_filter(clause.value.as_document());
    } else if (name.starts_with('$') || value.is(bson::Type::Regex)) {
      refuse(name.starts_with('$') ? name : "$regex");
    } else if (value.is(bson::Type::Document)) {
      for (const auto& [operation, operand] : value.as_document()) {
        const bool known = std::ranges::contains(allowed, operation);
        if (operation.starts_with('$') && (!known || (operation == "$exists" && !operand.is_truthy())))
          refuse(operation);
      }
    }
  }
}

bool has_newer_operators(bson::View filter) {
  return std::ranges::any_of(filter, [](const bson::Element& part) {
    return part.name == "$or" || part.name == "$in" ||
           (part.value.is_container() && has_newer_operators(part.value.as_document()));
  });
}

query::KeyPattern pattern_of_terms() {
  return query::KeyPattern::for_index(bson::make_document([](bson::Builder& out) { out.add("_fts", 1); }));
}

locale::Collation read_collation(bson::ValueView given, CollectionOptions::Origin origin) {
  if (given.as_document().empty()) fail(ErrorCode::BadValue, "the collation of an index needs a locale");
  return origin == CollectionOptions::Origin::User ? locale::Collation(given.as_document())
                                                   : locale::Collation::stored(given.as_document());
}

}  // namespace

Index::Index(bson::View requested, const locale::Collation& otherwise, CollectionOptions::Origin origin) {
  bson::Options options("an index", requested);
  options.required("key");
  const bson::View keys = options.document("key");
  if (query::TextFields::are_in(keys)) text = std::make_shared<const query::TextFields>(keys, options);
  const bson::ValueView own_collation = options.typed("collation", bson::Type::Document);
  const locale::Collation collation = own_collation ? read_collation(own_collation, origin)
                                      : text        ? locale::Collation()
                                                    : otherwise;
  collation_version = collation.version();
  pattern = text ? pattern_of_terms() : query::KeyPattern::for_index(keys, collation);
  name = options.string("name").value_or(default_index_name(keys));
  unique = options.flag("unique");
  sparse = options.flag("sparse");
  hidden = options.flag("hidden");
  const bson::ValueView partial = options.typed("partialFilterExpression", bson::Type::Document);
  const bson::ValueView expiry = options.value("expireAfterSeconds");
  options.accept({"v", "ns", "background", "dropDups", "bucketSize"});  // MongoDB ignores these too
  options.finish(ErrorCode::InvalidIndexSpecificationOption);

  if (name.empty() || name == "*") fail(ErrorCode::CannotCreateIndex, "'{}' cannot be the name of an index", name);
  if (text && (unique || expiry || !collation.is_simple()))
    fail(ErrorCode::CannotCreateIndex, "a text index does not support unique, expireAfterSeconds or a collation");
  if (partial && sparse)
    fail(ErrorCode::CannotCreateIndex, R"(cannot mix "partialFilterExpression" and "sparse" options)");
  if (partial && !is_stale()) {
    filter = query::Filter(partial.as_document(), {}, {.collation = collation});
    check_partial_filter(partial.as_document());
  }
  if (expiry) {
    if (!expiry.is_number() || !(expiry.to_double() >= 0) || pattern.fields().size() > 1)
      fail(ErrorCode::CannotCreateIndex,
           "expireAfterSeconds needs a number that is not negative, and an index of one field");
    expire_after_seconds = expiry.to_double();
  }
  specification = bson::make_document([&](bson::Builder& out) {
    out.add("v", 2);
    if (unique) out.add("unique", true);
    out.add("key", text ? text->keys() : keys).add("name", name);
    if (sparse) out.add("sparse", true);
    if (hidden) out.add("hidden", true);
    out.add("partialFilterExpression", partial).add("expireAfterSeconds", expiry);
    if (!collation.is_simple()) out.add("collation", collation.options());
    if (text) text->add_options(out);
  });
}

bool Index::is_stale() const {
  return !pattern.collation().is_simple() &&
         (collation_version.empty() || collation_version != pattern.collation().version());
}

bool Index::is_of_format_1() const {
  return !text && !hidden && pattern.collation().is_simple() && !has_newer_operators(filter.specification());
}

}  // namespace docfold::storage
