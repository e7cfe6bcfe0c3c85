// A value's key under a collation is the ordinary key of a copy in which each string has become its sort key.
#include "lib/locale/collation.h"

#include "lib/base/fail.h"
#include "lib/bson/builder.h"
#include "lib/locale/locale.h"

namespace docfold::locale {

struct Collation::Rules {
  bson::OwnedDocument options;
  /// Null if it cannot be used.
  std::unique_ptr<const Collator> collator;
  std::string why_not = {};
};

Collation::Collation(bson::View options) {
  if (options.empty()) return;
  if (const bson::ValueView name = options["locale"]; name.is(bson::Type::String) && name.as_string() == "simple") {
    if (options.count() > 1) fail(ErrorCode::FailedToParse, "the collation 'simple' takes no options");
    return;
  }
  std::unique_ptr<const Collator> collator = make_collator(options);
  rules_ = std::make_shared<const Rules>(Rules{bson::OwnedDocument(collator->options()), std::move(collator)});
}

Collation Collation::stored(bson::View options) try { return Collation(options); } catch (const Error& error) {
  Collation unusable;
  unusable.rules_ = std::make_shared<const Rules>(Rules{bson::OwnedDocument(options), nullptr, error.what()});
  return unusable;
}

bson::View Collation::options() const { return is_simple() ? bson::View() : rules_->options.view(); }

std::string Collation::version() const { return !is_simple() && rules_->collator ? rules_->collator->version() : ""; }

std::string Collation::key_of(bson::ValueView value) const {
  Buffer key;
  append_key(key, value);
  return std::string(key.view());
}

void Collation::append_collated_key(Buffer& out, bson::ValueView value, bool descending) const {
  thread_local Buffer collated;
  collated.clear();
  const bson::Type type = write_collated(collated, value);
  bson::append_key(out, bson::ValueView(type, collated.data()), descending);
}

bson::Type Collation::write_collated(Buffer& out, bson::ValueView value) const {
  if (value.is_container()) {
    bson::Builder copy(out);
    for (const bson::Element& element : value.as_document())
      copy.add(element.name, [&](Buffer& to) { return write_collated(to, element.value); });
    copy.finish();
    return value.type();
  }
  if (bson::rank_of(value.type()) != bson::Rank::String) return bson::write(out, value);
  if (!rules_->collator) fail(ErrorCode::CommandNotSupported, "{}", rules_->why_not);
  thread_local std::string sort_key;
  sort_key.clear();
  rules_->collator->append_sort_key(sort_key, value.as_string());
  return bson::write(out, sort_key);
}

}  // namespace docfold::locale
