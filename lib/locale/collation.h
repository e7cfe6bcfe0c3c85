#pragma once

#include <memory>

#include "lib/bson/key.h"

namespace docfold::locale {

class Collator;

/// How strings compare, wherever they lie in a value. Names of fields always compare by their bytes. Copies are cheap,
/// and safe to use from many threads.
class Collation {
 public:
  /// The simple one, by bytes.
  Collation() = default;
  /// Takes MongoDB's options. None, or the locale "simple", give the simple one. Throws Error if they are invalid.
  explicit Collation(bson::View options);
  /// The same for options from a store. If this build cannot follow them, it is only its use that throws.
  static Collation stored(bson::View options);

  bool is_simple() const { return rules_ == nullptr; }
  /// With each option spelled out. Empty for the simple one.
  bson::View options() const;
  /// Keys that were made under another version may be in another order. Empty if it is simple, or cannot be used.
  std::string version() const;
  bool operator==(const Collation& other) const { return options().bytes() == other.options().bytes(); }

  // These are those of lib/bson/key.h.
  void append_key(Buffer& out, bson::ValueView value, bool descending = false) const {
    is_simple() ? bson::append_key(out, value, descending) : append_collated_key(out, value, descending);
  }
  std::string key_of(bson::ValueView value) const;
  std::weak_ordering compare(bson::ValueView a, bson::ValueView b) const {
    return is_simple() ? bson::compare(a, b) : key_of(a) <=> key_of(b);
  }
  bool equal(bson::ValueView a, bson::ValueView b) const { return compare(a, b) == 0; }

 private:
  struct Rules;

  void append_collated_key(Buffer& out, bson::ValueView value, bool descending) const;
  bson::Type write_collated(Buffer& out, bson::ValueView value) const;

  std::shared_ptr<const Rules> rules_;
};

}  // namespace docfold::locale
