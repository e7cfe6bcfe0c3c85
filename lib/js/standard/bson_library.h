#pragma once

#include <span>
#include <string_view>

#include "lib/bson/value.h"

/// What the mongo shell adds to JavaScript for BSON types, written on BSON values so that both tiers can call it.
namespace docfold::js {

/// The arguments of a call. Those past the last are missing values.
class BsonArguments {
 public:
  explicit BsonArguments(std::span<const bson::ValueView> values) : values_(values) {}

  bson::ValueView operator[](std::size_t index) const {
    return index < values_.size() ? values_[index] : bson::ValueView();
  }
  std::size_t size() const { return values_.size(); }

 private:
  std::span<const bson::ValueView> values_;
};

/// Appends the result's payload and returns its type, or throws Error. An Int32 result stands for a NumberInt.
using BsonCall = bson::Type (*)(BsonArguments arguments, Buffer& out);

struct BsonFunction {
  std::string_view name;
  BsonCall call;
  /// The type whose constructor this is, if any.
  bson::Type constructs = bson::Type::Missing;
  /// With no arguments it makes a new id, or reads the clock.
  bool impure_when_bare = false;
};

/// It gets its object as the first argument.
struct BsonMember {
  bson::Type owner;
  std::string_view name;
  BsonCall call;
  bool is_getter = false;
};

std::span<const BsonFunction> bson_functions();
std::span<const BsonMember> bson_members();

/// The type whose constructor and members serve values of `type`.
inline bson::Type wrapper_type(bson::Type type) { return type == bson::Type::CodeWithScope ? bson::Type::Code : type; }

}  // namespace docfold::js
