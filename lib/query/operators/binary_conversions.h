#pragma once

#include "lib/query/operators/operators.h"

/// The conversions of `$convert` to and from BinData. Each gives a missing value where it cannot be made.
namespace docfold::query {

enum class BinaryText { Base64, Base64Url, Hex, Utf8, Uuid, Auto };

struct BinaryForm {
  /// From the fields of `$convert`, which may be missing. Throws Error if one is invalid.
  static BinaryForm parse(ValueView subtype, ValueView format, ValueView byte_order);

  std::uint8_t subtype = 0;
  std::optional<BinaryText> text = {};
  bool is_big_endian = false;
};

/// These throw Error if text is converted and the form has no format.
ValueView to_binary(const OperatorCall& call, ValueView value, const BinaryForm& form);
ValueView from_binary(const OperatorCall& call, ValueView value, Type type, const BinaryForm& form);

}  // namespace docfold::query
