#include "lib/query/text/text_fields.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/query/expression.h"
#include "lib/query/key_pattern.h"

namespace docfold::query {
namespace {

using bson::Type;

constexpr std::string_view every_field = "$**";
constexpr std::int32_t weight_limit = 100'000;
constexpr std::int32_t index_version = 3;

bool is_text(const bson::Element& key) { return key.value.is(Type::String) && key.value.as_string() == "text"; }

}  // namespace

bool TextFields::are_in(bson::View keys) { return std::ranges::any_of(keys, is_text); }

TextFields::TextFields(bson::View keys, bson::Options& options)
    : language_name_(options.string("default_language").value_or("english")),
      language_field_(options.string("language_override").value_or("language")) {
  read_keys(keys);
  read_weights(options.value("weights"));
  if (weights_.empty()) fail(ErrorCode::CannotCreateIndex, "a text index needs a field");
  for (const auto& [path, weight] : weights_) {
    if (path != every_field) field_path(path);
  }
  check_field_name(language_field_);
  default_language();
  options.integer("textIndexVersion");  // it says how MongoDB would store the index
}

// MongoDB shows the text fields as `_fts` and `_ftsx`, and takes them back so.
void TextFields::read_keys(bson::View keys) {
  enum class Position { Before, Among, After };
  Position position = Position::Before;
  keys_ = bson::make_document([&](bson::Builder& out) {
    for (const bson::Element& key : keys) {
      if (!is_text(key) && key.name != "_ftsx") {
        KeyPattern::for_index(bson::make_document([&](bson::Builder& one) { one.add(key); }));
        out.add(key);
        if (position == Position::Among) position = Position::After;
        continue;
      }
      if (position == Position::After)
        fail(ErrorCode::CannotCreateIndex, "the text fields of an index must be side by side");
      if (std::exchange(position, Position::Among) == Position::Before) out.add("_fts", "text").add("_ftsx", 1);
      if (!key.name.starts_with("_fts")) weights_.emplace(key.name, 1);
    }
  });
}

void TextFields::read_weights(bson::ValueView weights) {
  if (!weights) return;
  if (weights.is(Type::String) && weights.as_string() == every_field) {
    weights_.emplace(every_field, 1);
    return;
  }
  if (!weights.is(Type::Document)) fail(ErrorCode::CannotCreateIndex, "the weights of a text index must be an object");
  for (const auto& [path, weight] : weights.as_document()) {
    if (!weight.is_number() || !(weight.to_double() >= 1 && weight.to_double() < weight_limit))
      fail(ErrorCode::CannotCreateIndex, "the weight of '{}' must be a number from 1 to {}", path, weight_limit - 1);
    weights_[std::string(path)] = static_cast<std::int32_t>(weight.to_double());
  }
}

void TextFields::add_options(bson::Builder& specification) const {
  specification.add("weights", bson::document([this](bson::Builder& out) {
                      for (const auto& [path, weight] : weights_) out.add(path, weight);
                    }));
  specification.add("default_language", language_name_).add("language_override", language_field_);
  specification.add("textIndexVersion", index_version);
}

void TextFields::for_each_string(bson::View document, Visitor visit) const {
  std::string path;
  walk(document.value(), path, default_language(), visit);
}

void TextFields::walk(bson::ValueView value, std::string& path, Language language, Visitor visit) const {
  const auto wildcard = weights_.find(every_field);
  if (value.is(Type::String)) {
    const auto named = weights_.find(path);
    if (named != weights_.end() || wildcard != weights_.end())
      visit(value.as_string(), (named != weights_.end() ? named : wildcard)->second, language);
  }
  if (!value.is_container()) return;
  const auto next = weights_.lower_bound(path);
  if (wildcard == weights_.end() && (next == weights_.end() || !next->first.starts_with(path))) return;

  if (const bson::ValueView own = value.is(Type::Document) ? value.as_document()[language_field_] : bson::ValueView()) {
    if (!own.is(Type::String))
      fail(ErrorCode{17261}, "the field '{}' names a document's language, and must be a string", language_field_);
    language = Language(own.as_string());
  }
  const std::size_t size = path.size();
  for (const bson::Element& element : value.as_document()) {
    if (value.is(Type::Document)) path.append(size > 0 ? "." : "").append(element.name);
    if (element.name != language_field_ || weights_.contains(path)) walk(element.value, path, language, visit);
    path.resize(size);
  }
}

}  // namespace docfold::query
