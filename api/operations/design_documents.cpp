#include "api/operations/design_documents.h"

#include <map>

#include "api/operations/collections.h"
#include "api/operations/views.h"
#include "lib/base/fail.h"

namespace docfold::api {
namespace {

using js::Kind;
using js::Node;
using Reducer = mr::view::ViewJob::Reducer;

constexpr std::string_view add_up = ".reduce((total, each) => total + each, 0)";

void add_helpers(bson::Builder& scope) {
  scope.add("sum", bson::Code{fmt::format("list => list{}", add_up)});
  scope.add("isArray", bson::Code{"value => Array.isArray(value)"});
  scope.add("toJSON", bson::Code{"value => JSON.stringify(value)"});
  scope.add("log", bson::Code{"() => {}"});  // a view runs when it likes, so it has nowhere to print
}

/// Whether more than its declaration names it.
bool is_used(const Node& parameter) { return parameter.binding->references.size() > 1; }

bool reads_keys(const Node& function) {
  return (!function.parameters().empty() && is_used(*function.parameters()[0])) ||
         js::contains(&function, [](const Node& node) { return node.is(Kind::Identifier, "arguments"); });
}

/// Without its keys, such a reducer is one of ours, and can be a fold once `sum(values)` is written out.
std::string as_plain_reducer(const js::Tree& tree, bool has_own_sum) {
  const Node& function = *tree.function();
  std::map<std::uint32_t, std::pair<std::uint32_t, std::string>, std::greater<>> edits;
  const auto replace = [&](const Node& node, std::string text) {
    edits[node.span.begin] = {node.span.end - node.span.begin, std::move(text)};
  };
  js::for_each_node(&function, [&](const Node& node) {
    if (!has_own_sum && node.is(Kind::Call) && node.callee()->is_global("sum") && node.arguments().size() == 1 &&
        tree.text(node.span) == fmt::format("sum({})", node.argument(0)->text))
      replace(node, fmt::format("{}{}", node.argument(0)->text, add_up));
  });
  std::string text = tree.source();
  if (function.parameters().size() > 2) {
    const Node& rereduce = *function.parameters()[2];
    if (tree.text(rereduce.span) == rereduce.text) replace(rereduce, rereduce.text + " = false");
  }
  for (const auto& [begin, edit] : edits) text.replace(begin, edit.first, edit.second);
  return text;
}

bson::OwnedDocument read_entry(const bson::Element& entry, bson::View options) {
  if (entry.name == "lib") fail(ErrorCode::InvalidOptions, "views.lib and require are not supported; use scope");
  if (!entry.value.is(bson::Type::Document)) fail(ErrorCode::TypeMismatch, "the view {} must be an object", entry.name);
  bson::Options functions(entry.name, entry.value.as_document());
  bson::ValueView reduce = functions.value("reduce");
  if (reduce.is(bson::Type::String) && reduce.as_string().empty()) reduce = {};
  bson::OwnedDocument definition = bson::make_document([&](bson::Builder& out) {
    out.add("map", functions.required("map")).add("reduce", reduce).add("couchdb", true);
    out.add_all(options);
  });
  functions.finish();
  return definition;
}

}  // namespace

Reducer adapt_to_couchdb(bson::View definition, bson::Builder& changes) {
  const bson::View given_scope = bson::Options("a view", definition).document("scope");
  changes.add("reduceSingles", true).add("scope", bson::document([&](bson::Builder& scope) {
                                           add_helpers(scope);
                                           scope.add_all(given_scope);  // of two with one name, the later counts
                                         }));
  const bson::ValueView reduce = definition["reduce"];
  if (!(reduce.is(bson::Type::String) || reduce.is(bson::Type::Code)) || mr::find_named_reducer(reduce.as_string()))
    return Reducer::OfValues;
  const std::unique_ptr<js::Tree> tree = mr::parse_job_function("reduce", reduce.as_string());
  if (!reads_keys(*tree->function())) {
    changes.add("reduce", as_plain_reducer(*tree, static_cast<bool>(given_scope["sum"])));
    return Reducer::OfValues;
  }
  // The parameters have names that the reducer will not mean.
  changes.add(
      "reduce",
      fmt::format("(__key, __rows) => ({}\n)(__rows.map(row => [row[0], row[1]]), __rows.map(row => row[2]), false)",
                  tree->text(tree->function()->span)));
  return Reducer::OfRows;
}

std::vector<std::string> create_design_views(const Context& context, const storage::Namespace& source,
                                             bson::View design, bson::View options) {
  bson::Options fields("a design document", design);
  fields.required("views");
  const bson::View views = fields.document("views");
  if (const std::string_view language = fields.string("language").value_or("javascript"); language != "javascript")
    fail(ErrorCode::InvalidOptions, "the language '{}' is not supported", language);
  fields.accept({"_id", "_rev"});
  fields.finish();
  std::vector<std::string> names;
  std::vector<storage::Namespace> created;
  try {
    for (const bson::Element& entry : views) {
      const storage::Namespace name(source.database, names.emplace_back(entry.name));
      if (create_view(context, name, source.collection, read_entry(entry, options))) created.push_back(name);
    }
  } catch (const Error& error) {
    for (const storage::Namespace& name : created) drop_collection({context.instance}, name);
    fail(error.code(), "views.{}: {}", names.back(), error.what());
  }
  return names;
}

}  // namespace docfold::api
