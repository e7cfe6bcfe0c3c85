// Holds our BSON code against libbson. Each generated document is built twice, field by field, once by each library.
#include <bson/bson.h>

#include <bit>
#include <cmath>
#include <limits>
#include <set>

#include "lib/base/text.h"
#include "lib/bson/builder.h"
#include "lib/bson/json_reader.h"
#include "lib/bson/json_writer.h"
#include "lib/bson/validate.h"
#include "tests/support/testing.h"

namespace docfold::testing {
namespace {

using bson::JsonStyle;
using bson::Type;
using namespace std::string_view_literals;

/// `bson_t` is over-aligned by an attribute, which a template argument would lose.
struct DestroyDocument {
  using pointer = bson_t*;
  void operator()(bson_t* document) const { bson_destroy(document); }
};
using TheirDocument = std::unique_ptr<void, DestroyDocument>;

constexpr Type every_type[] = {
    Type::Double,        Type::String, Type::Document,  Type::Array, Type::Binary,    Type::Undefined, Type::ObjectId,
    Type::Boolean,       Type::Date,   Type::Null,      Type::Regex, Type::DbPointer, Type::Code,      Type::Symbol,
    Type::CodeWithScope, Type::Int32,  Type::Timestamp, Type::Int64, Type::Decimal,   Type::MaxKey,    Type::MinKey};

const std::uint8_t* unsigned_bytes(std::string_view bytes) {
  return reinterpret_cast<const std::uint8_t*>(bytes.data());
}
std::string_view bytes_of(const void* data, std::size_t size) { return {static_cast<const char*>(data), size}; }
std::string_view bytes_of(const TheirDocument& document) {
  return bytes_of(bson_get_data(document.get()), document->len);
}

struct TwinDocuments {
  bson::OwnedDocument ours;
  TheirDocument theirs{bson_new()};
};

class TwinGenerator {
 public:
  explicit TwinGenerator(std::uint64_t seed) : dice_(seed) {}

  TwinDocuments make(Type container = Type::Document, int depth = 0) {
    constexpr int deepest = 4;
    TwinDocuments made;
    made.ours = bson::make_document([&](bson::Builder& ours) {
      const std::size_t fields = depth == deepest ? 0 : dice_.below(depth == 0 ? 16 : 5);
      for (std::size_t i = 0; i < fields; ++i) {
        const std::string name = (container == Type::Array ? "" : text()) + std::to_string(i);
        Type type = dice_.pick(every_type);
        // In an array, libbson's JSON reader gives these the wrong name.
        const bool is_misnamed = type == Type::DbPointer || type == Type::Code || type == Type::CodeWithScope;
        if (container == Type::Array && is_misnamed) type = Type::Null;
        REQUIRE(add(type, name.c_str(), ours, made.theirs.get(), depth));
      }
    });
    return made;
  }

 private:
  /// Of every magnitude, and often at a limit.
  std::int64_t integer() {
    constexpr std::int64_t limits[] = {0, -1, INT32_MIN, INT32_MAX, INT32_MAX + 1L, INT64_MIN, INT64_MAX};
    if (dice_.one_in(4)) return dice_.pick(limits);
    const auto bits = static_cast<std::int64_t>(dice_.below(SIZE_MAX));
    return bits >> dice_.below(64);
  }

  /// JSON has only one NaN.
  double real() {
    using Doubles = std::numeric_limits<double>;
    constexpr double special[] = {
        0.0, -0.0, 0.1, 1e21, Doubles::infinity(), -Doubles::infinity(), Doubles::max(), Doubles::denorm_min()};
    if (dice_.one_in(3)) return dice_.pick(special);
    const double any = dice_.one_in(2) ? static_cast<double>(integer()) : std::bit_cast<double>(dice_.below(SIZE_MAX));
    return std::isnan(any) ? Doubles::quiet_NaN() : any;
  }

  std::string text() {
    constexpr std::string_view pieces[] = {"a",  "Word", " ",    ".", "\"", "\\", "/",
                                           "\n", "\x01", "\x7F", "é", "€",  "😀"};
    std::string made;
    for (std::size_t left = dice_.below(8); left > 0; --left) made += dice_.pick(pieces);
    return made;
  }

  std::string bytes(std::size_t size) {
    std::string made(size, '\0');
    for (char& byte : made) byte = static_cast<char>(dice_.below(256));
    return made;
  }

  std::string decimal_text() {
    constexpr std::string_view special[] = {"NaN", "Infinity", "-Infinity", "-0", "0.10", "1E+6111", "1E-6176"};
    if (dice_.one_in(4)) return std::string(dice_.pick(special));
    const std::string digits = std::to_string(integer());
    return digits + "E" + std::to_string(static_cast<int>(dice_.below(80)) - 40);
  }

  /// For the types that have no `write` of their own.
  static auto retyped(Type type, std::string_view string, std::string_view more = "") {
    return [=](Buffer& out) {
      bson::write(out, string);
      out.append(more);
      return type;
    };
  }

  /// Adds the same value to both, and returns whether libbson took it.
  bool add(Type type, const char* name, bson::Builder& ours, bson_t* theirs, int depth) {
    const std::int64_t number = integer();
    std::string string = text();
    const std::string id = bytes(bson::object_id_size);
    const auto their_id = load<bson_oid_t>(id.data());
    switch (type) {
      case Type::Double: {
        const double value = real();
        ours.add(name, value);
        return BSON_APPEND_DOUBLE(theirs, name, value);
      }
      case Type::String:
        if (dice_.one_in(8)) string += "\0after"sv;
        ours.add(name, std::string_view(string));
        return bson_append_utf8(theirs, name, -1, string.data(), static_cast<int>(string.size()));
      case Type::Document: {
        const TwinDocuments inner = make(type, depth + 1);
        ours.add(name, inner.ours.view());
        return BSON_APPEND_DOCUMENT(theirs, name, inner.theirs.get());
      }
      case Type::Array: {
        const TwinDocuments inner = make(type, depth + 1);
        ours.add(name, bson::array([&](bson::Builder& items) {
                   for (const bson::Element& item : inner.ours.view()) items.push(item.value);
                 }));
        return BSON_APPEND_ARRAY(theirs, name, inner.theirs.get());
      }
      case Type::Binary: {
        constexpr bson_subtype_t subtypes[] = {BSON_SUBTYPE_BINARY, BSON_SUBTYPE_BINARY_DEPRECATED, BSON_SUBTYPE_UUID,
                                               BSON_SUBTYPE_USER};
        const bson_subtype_t subtype = dice_.pick(subtypes);
        const std::string content = bytes(dice_.below(20));
        const auto size = static_cast<std::uint32_t>(content.size());
        Buffer payload;
        if (subtype == BSON_SUBTYPE_BINARY_DEPRECATED) payload.append_number(size);
        payload.append(content);
        ours.add(name, bson::Binary{static_cast<std::uint8_t>(subtype), payload.view()});
        return BSON_APPEND_BINARY(theirs, name, subtype, unsigned_bytes(content), size);
      }
      case Type::ObjectId:
        ours.add(name, load<bson::ObjectId>(id.data()));
        return BSON_APPEND_OID(theirs, name, &their_id);
      case Type::Boolean: ours.add(name, number < 0); return BSON_APPEND_BOOL(theirs, name, number < 0);
      case Type::Date: {
        // Against the specification, libbson's relaxed JSON has later dates as text too.
        constexpr std::int64_t year_10000 = 253'402'300'800'000;
        const std::int64_t millis = number < 0 ? number : number % year_10000;
        ours.add(name, bson::Date{millis});
        return BSON_APPEND_DATE_TIME(theirs, name, millis);
      }
      case Type::Regex: {
        constexpr const char* choices[] = {"", "i", "mi", "xsmi"};
        const char* options = dice_.pick(choices);
        ours.add(name, bson::RegularExpression{string, options});
        return BSON_APPEND_REGEX(theirs, name, string.c_str(), options);
      }
      case Type::DbPointer:
        ours.add(name, retyped(type, string, id));
        return BSON_APPEND_DBPOINTER(theirs, name, string.c_str(), &their_id);
      case Type::Code: ours.add(name, bson::Code{string}); return BSON_APPEND_CODE(theirs, name, string.c_str());
      case Type::Symbol: ours.add(name, retyped(type, string)); return BSON_APPEND_SYMBOL(theirs, name, string.c_str());
      case Type::CodeWithScope: {
        const TheirDocument scope(bson_new());
        const bson::OwnedDocument variables =
            bson::make_document([&](bson::Builder& out) { REQUIRE(add(Type::Int64, "x", out, scope.get(), depth)); });
        ours.add(name, [&](Buffer& out) { return bson::write(out, bson::Code{string}, variables); });
        return BSON_APPEND_CODE_WITH_SCOPE(theirs, name, string.c_str(), scope.get());
      }
      case Type::Int32:
        ours.add(name, static_cast<std::int32_t>(number));
        return BSON_APPEND_INT32(theirs, name, static_cast<std::int32_t>(number));
      case Type::Int64: ours.add(name, number); return BSON_APPEND_INT64(theirs, name, number);
      case Type::Timestamp:
        ours.add(name, bson::ValueView(type, reinterpret_cast<const char*>(&number)));
        return BSON_APPEND_TIMESTAMP(theirs, name, static_cast<std::uint32_t>(number >> 32),
                                     static_cast<std::uint32_t>(number));
      case Type::Decimal: {
        const std::string digits = decimal_text();
        ours.add(name, bson::Decimal::parse(digits).value());
        bson_decimal128_t decimal;
        return bson_decimal128_from_string(digits.c_str(), &decimal) && BSON_APPEND_DECIMAL128(theirs, name, &decimal);
      }
      case Type::Null: ours.add(name, nullptr); return BSON_APPEND_NULL(theirs, name);
      case Type::Undefined: ours.add(name, bson::ValueView(type)); return BSON_APPEND_UNDEFINED(theirs, name);
      case Type::MaxKey: ours.add(name, bson::ValueView(type)); return BSON_APPEND_MAXKEY(theirs, name);
      case Type::MinKey: ours.add(name, bson::ValueView(type)); return BSON_APPEND_MINKEY(theirs, name);
      case Type::Missing: break;
    }
    return false;
  }

  Dice dice_;
};

bool reads_alike(bson::View document);

bool is_same_document(bson::View ours, const std::uint8_t* theirs, std::size_t size) {
  return ours.bytes() == bytes_of(theirs, size) && reads_alike(ours);
}

/// Whether our accessors give what libbson has decoded.
bool is_same_value(bson::ValueView ours, const bson_value_t& decoded) {
  if (static_cast<int>(ours.type()) != decoded.value_type) return false;
  const auto& theirs = decoded.value;
  switch (ours.type()) {
    case Type::Double:
      return std::bit_cast<std::uint64_t>(ours.as_double()) == std::bit_cast<std::uint64_t>(theirs.v_double);
    case Type::String: return ours.as_string() == bytes_of(theirs.v_utf8.str, theirs.v_utf8.len);
    case Type::Symbol: return ours.as_string() == bytes_of(theirs.v_symbol.symbol, theirs.v_symbol.len);
    case Type::Code: return ours.as_string() == bytes_of(theirs.v_code.code, theirs.v_code.code_len);
    case Type::Document:
    case Type::Array: return is_same_document(ours.as_document(), theirs.v_doc.data, theirs.v_doc.data_len);
    case Type::Binary:
      return ours.binary_subtype() == theirs.v_binary.subtype &&
             ours.binary_bytes().substr(ours.binary_subtype() == bson::old_binary_subtype ? bson::length_size : 0) ==
                 bytes_of(theirs.v_binary.data, theirs.v_binary.data_len);
    case Type::ObjectId: return ours.payload() == bytes_of(&theirs.v_oid, sizeof theirs.v_oid);
    case Type::Boolean: return ours.as_boolean() == theirs.v_bool;
    case Type::Date: return ours.as_integer() == theirs.v_datetime;
    case Type::Int32: return ours.as_integer() == theirs.v_int32;
    case Type::Int64: return ours.as_integer() == theirs.v_int64;
    case Type::Timestamp:
      return ours.as_integer() == (std::int64_t{theirs.v_timestamp.timestamp} << 32 | theirs.v_timestamp.increment);
    case Type::Regex:
      return ours.regex_pattern() == theirs.v_regex.regex && ours.regex_options() == theirs.v_regex.options;
    case Type::DbPointer:
      return ours.as_string() == bytes_of(theirs.v_dbpointer.collection, theirs.v_dbpointer.collection_len) &&
             ours.payload().ends_with(bytes_of(&theirs.v_dbpointer.oid, sizeof(bson_oid_t)));
    case Type::CodeWithScope:
      return ours.as_string() == bytes_of(theirs.v_codewscope.code, theirs.v_codewscope.code_len) &&
             is_same_document(ours.code_scope(), theirs.v_codewscope.scope_data, theirs.v_codewscope.scope_len);
    case Type::Decimal: return ours.payload() == bytes_of(&theirs.v_decimal128, sizeof theirs.v_decimal128);
    default: return ours.payload().empty();
  }
}

bool reads_alike(bson::View document) {
  bson_iter_t theirs;
  if (!bson_iter_init_from_data(&theirs, unsigned_bytes(document.bytes()), document.bytes().size())) return false;
  for (const auto& [name, value] : document) {
    if (!bson_iter_next(&theirs) || name != bson_iter_key(&theirs) || !is_same_value(value, *bson_iter_value(&theirs)))
      return false;
  }
  return !bson_iter_next(&theirs);
}

bool we_accept(std::string_view bytes) {
  return error_of([&] { bson::validate(bytes); }) == "no error";
}

bool they_accept(std::string_view bytes) {
  bson_t document;
  return bson_init_static(&document, unsigned_bytes(bytes), bytes.size()) &&
         bson_validate(&document, BSON_VALIDATE_NONE, nullptr);
}

/// The bytes in hex, or else the error.
std::string they_parse(std::string_view text) {
  bson_error_t error;
  const TheirDocument parsed(bson_new_from_json(unsigned_bytes(text), std::ssize(text), &error));
  return parsed ? to_hex(bytes_of(parsed)) : error.message;
}

std::string we_parse(std::string_view text) { return to_hex(bson::from_json(text).view().bytes()); }

std::string they_print(const TheirDocument& document, char* (*print)(const bson_t*, std::size_t*)) {
  const std::unique_ptr<char, decltype(&bson_free)> text(print(document.get(), nullptr), bson_free);
  REQUIRE(text != nullptr);
  return text.get();
}

void for_each_twin(FunctionRef<void(const TwinDocuments&)> check) {
  for (std::uint64_t seed = 0; seed < rounds(500); ++seed) {
    CAPTURE(seed);
    check(TwinGenerator(seed).make());
  }
}

TEST_CASE("libbson builds the same bytes, and reads the same values") {
  std::set<Type> met;
  for_each_twin([&](const TwinDocuments& twins) {
    REQUIRE(to_hex(twins.ours.view().bytes()) == to_hex(bytes_of(twins.theirs)));
    REQUIRE(reads_alike(twins.ours));
    for (const bson::Element& field : twins.ours.view()) met.insert(field.value.type());
  });
  CHECK(met.size() == std::size(every_type));
}

// Ours is the stricter, so the converse does not hold: libbson passes repeated names, for one.
TEST_CASE("libbson accepts whatever our validator does, and reads it alike") {
  Dice dice(1);
  std::size_t accepted = 0;
  std::size_t refused = 0;
  for_each_twin([&](const TwinDocuments& twins) {
    REQUIRE(we_accept(bytes_of(twins.theirs)));
    for (int change = 0; change < 10; ++change) {
      std::string bytes(bytes_of(twins.theirs));
      char& byte = bytes[dice.below(bytes.size())];
      byte = static_cast<char>(byte ^ 1 << dice.below(8));
      if (!we_accept(bytes)) {
        ++refused;
        continue;
      }
      ++accepted;
      INFO(to_hex(bytes));
      REQUIRE(they_accept(bytes));
      REQUIRE(reads_alike(bson::View(bytes.data())));
    }
  });
  CHECK((accepted > 0 && refused > 0));
}

TEST_CASE("libbson reads our Extended JSON, and we read its") {
  for_each_twin([](const TwinDocuments& twins) {
    const bson::ValueView document = twins.ours.view().value();
    const std::string exact = to_hex(document.payload());
    INFO(bson::to_json(document, JsonStyle::Canonical));
    REQUIRE(they_parse(bson::to_json(document, JsonStyle::Canonical)) == exact);
    REQUIRE(they_parse(bson::to_json(document, JsonStyle::Lossless)) == exact);
    REQUIRE(we_parse(they_print(twins.theirs, bson_as_canonical_extended_json)) == exact);
    // The relaxed form narrows small integers, which each writer and each reader must do alike.
    const std::string relaxed = bson::to_json(document, JsonStyle::Relaxed);
    REQUIRE(they_parse(relaxed) == we_parse(relaxed));
    REQUIRE(we_parse(they_print(twins.theirs, bson_as_relaxed_extended_json)) == we_parse(relaxed));
  });
}

}  // namespace
}  // namespace docfold::testing
