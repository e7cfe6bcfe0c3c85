#include <fcntl.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/bson/json_reader.h"
#include "lib/bson/json_writer.h"
#include "lib/bson/key.h"
#include "lib/bson/validate.h"
#include "tests/support/testing.h"

namespace docfold::testing {
namespace {

using bson::JsonStyle;

std::filesystem::path corpus_folder() {
  const char* given = std::getenv("BSON_CORPUS");
  return given != nullptr ? given : "";
}

std::string from_hex(bson::ValueView hex) {
  std::string bytes;
  for (std::size_t at = 0; at < hex.as_string().size(); at += 2)
    bytes += static_cast<char>(std::stoi(std::string(hex.as_string().substr(at, 2)), nullptr, 16));
  return bytes;
}

std::string parsed(std::string_view text) { return std::string(bson::from_json(text).view().bytes()); }

/// Without white space, and with escapes resolved: the `$` of a wrapper is hidden, so that it is read as plain JSON.
std::string normalized(std::string_view json) {
  std::string plain;
  for (const char letter : json) plain += letter == '$' ? '_' : letter;
  return bson::to_json(bson::from_json(plain).view().value(), JsonStyle::Canonical);
}

void check_valid(bson::View vector, bool is_double) {
  const std::string bytes = from_hex(vector["canonical_bson"]);
  const bson::ValueView document = bson::validate(bytes).value();
  const std::string_view canonical = vector["canonical_extjson"].as_string();
  const std::string written = bson::to_json(document, JsonStyle::Canonical);
  // A double has many spellings.
  CHECK((is_double ? parsed(written) == parsed(canonical) : normalized(written) == normalized(canonical)));
  if (const bson::ValueView relaxed = vector["relaxed_extjson"]) {
    CHECK(normalized(bson::to_json(document, JsonStyle::Relaxed)) == normalized(relaxed.as_string()));
  }
  if (const bson::ValueView degenerate = vector["degenerate_bson"]) {
    const std::string other = from_hex(degenerate);
    CHECK(bson::to_json(bson::validate(other).value(), JsonStyle::Canonical) == written);
  }
  if (vector["lossy"]) return;
  CHECK(parsed(canonical) == bytes);
  CHECK(parsed(bson::to_json(document, JsonStyle::Lossless)) == bytes);
  if (const bson::ValueView degenerate = vector["degenerate_extjson"]) CHECK(parsed(degenerate.as_string()) == bytes);
}

void for_each_vector(bson::View suite, std::string_view kind, FunctionRef<void(bson::View)> check) {
  for (const bson::Element& vector : suite[kind] ? suite[kind].as_document() : bson::View()) {
    INFO(show(vector.value));
    check(vector.value.as_document());
  }
}

}  // namespace

TEST_CASE("every vector of the BSON corpus" * doctest::test_suite("corpus") *
          doctest::skip(!std::filesystem::exists(corpus_folder()))) {
  REQUIRE(std::filesystem::exists(corpus_folder() / "top.json"));
  for (const auto& entry : std::filesystem::directory_iterator(corpus_folder())) {
    if (entry.path().extension() != ".json") continue;
    const bson::OwnedDocument suite = bson::from_json(read_file(File(entry.path(), O_RDONLY), 1 << 24));
    const std::string_view type = suite["bson_type"].as_string();
    for_each_vector(suite, "valid", [&](bson::View vector) { CHECK_NOTHROW(check_valid(vector, type == "0x01")); });
    for_each_vector(suite, "decodeErrors",
                    [](bson::View vector) { CHECK_THROWS_AS(bson::validate(from_hex(vector["bson"])), Error); });
    for_each_vector(suite, "parseErrors", [&](bson::View vector) {
      // Extended JSON 2 forbids this, but it is how version 1, which we read too, writes every date.
      if (vector["string"].as_string() == R"({"a" : {"$date" : 42}})") {
        CHECK(bson::from_json(vector["string"].as_string())["a"].is(bson::Type::Date));
        return;
      }
      const std::string decimal = R"({"d": {"$numberDecimal": )" + bson::to_json(vector["string"]) + "}}";
      CHECK_THROWS_AS(parsed(type == "0x13" ? decimal : vector["string"].as_string()), Error);
    });
  }
}

TEST_CASE("keys sort as MongoDB sorts values, and equal numbers share a key") {
  const bson::OwnedValue ranks = json_value(R"([
    [{'$minKey': 1}], [null], [{'$numberDouble': 'NaN'}, {'$numberDecimal': 'NaN'}], [{'$numberDouble': '-Infinity'}],
    [{'$numberDecimal': '-1E+400'}], [-9007199254740993], [-9007199254740992, -9007199254740992.0], [-0.1],
    [{'$numberDecimal': '-0.1'}], [0, -0.0, {'$numberDecimal': '0E+9'}], [{'$numberDecimal': '0.1'}], [0.1],
    [1, 1.0, {'$numberLong': '1'}, {'$numberDecimal': '1.00'}], [9223372036854775807], [9223372036854775808.0],
    [''], ['\u0000'], ['\u0000a'], ['\u0001'], ['a'], ['a\u0000'], ['é'], [{}], [{'b': 1}], [{'a': 'x'}], [[]], [[1], [1.0]],
    [[1, 2]], [{'$oid': '000000000000000000000001'}], [false], [true], [{'$date': {'$numberLong': '-1'}}],
    [{'$date': '2020-01-01T00:00:00Z'}], [{'$maxKey': 1}]])");
  std::string previous;
  for (const bson::Element& rank : ranks.get().as_document()) {
    INFO(show(rank.value));
    const std::string key = bson::key_of(rank.value.as_document().front().value);
    CHECK(previous < key);
    CHECK((previous.empty() || !key.starts_with(previous)));
    for (const bson::Element& equal : rank.value.as_document()) CHECK(bson::key_of(equal.value) == key);
    previous = key;
  }
}

TEST_CASE("a special byte is noticed at any place in text of any length") {
  for (std::size_t size = 1; size <= 25; ++size) {
    for (std::size_t at = 0; at < size; ++at) {
      for (const char byte : {'\x00', '\x01', '\x02', '\x7F', '\x80', '\xFF'}) {
        const std::string text = std::string(size, 'a').replace(at, 1, 1, byte);
        Buffer key;
        bson::append_key(key, std::string_view(text));
        CHECK(key.size() == size + (byte == 0 || byte == 1 ? 3 : 2));
        CHECK(is_ascii(text) == ((byte & 0x80) == 0));
      }
    }
  }
}

}  // namespace docfold::testing
