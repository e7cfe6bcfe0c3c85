#include "api/files/notation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "api/files/format.h"
#include "api/files/type_spellings.h"
#include "lib/base/regex.h"
#include "lib/base/text.h"
#include "lib/bson/builder.h"
#include "lib/bson/json_reader.h"
#include "lib/bson/json_writer.h"
#include "lib/js/syntax/parse.h"

namespace docfold::api {
namespace {

using js::Kind;
using js::Node;

constexpr std::pair<std::string_view, std::string_view> words[] = {{"NaN", R"({"$numberDouble":"NaN"})"},
                                                                   {"Infinity", R"({"$numberDouble":"Infinity"})"},
                                                                   {"undefined", R"({"$undefined":true})"},
                                                                   {"MinKey", R"({"$minKey":1})"},
                                                                   {"MaxKey", R"({"$maxKey":1})"}};

constexpr char cut_short[] = "mongosh has left out a part of this value; print it with printjson or EJSON.stringify";

class NotationTranslator {
 public:
  explicit NotationTranslator(const js::Tree& tree) : tree_(tree) {}

  std::string translate(const Node* node) const {
    switch (node->kind) {
      case Kind::Object:
      case Kind::Array: return container(node);
      case Kind::String:
      case Kind::Template:
      case Kind::Binary: return string(node);
      case Kind::Function: return bson::to_json(bson::make_value(bson::Code{tree_.text(node->span)}).get());
      case Kind::Number: return number(node, "");
      case Kind::Unary: return negative(node);
      case Kind::True:
      case Kind::False:
      case Kind::Null: return std::string(tree_.text(node->span));
      case Kind::Regex:
        return bson::to_json(bson::make_value(bson::RegularExpression{node->text, node->regex_flags()}).get());
      case Kind::Call:
      case Kind::New: return call(node);
      case Kind::Identifier: return word(node);
      default: reject(node, "expected a value");
    }
  }

 private:
  [[noreturn]] static void reject(const Node* node, const std::string& message, std::size_t within = 0) {
    throw RecordError(ErrorCode::FailedToParse, message, node->span.begin + within);
  }

  std::string container(const Node* node) const {
    std::string json;
    for (const Node* child : node->children) {
      json += json.empty() ? "" : ",";
      if (child->is(Kind::Property) && !child->key()->is(Kind::String)) reject(child, "expected a field name");
      json += child->is(Kind::Property) ? string(child->key()) + ":" + translate(child->value()) : translate(child);
    }
    return node->is(Kind::Object) ? "{" + json + "}" : "[" + json + "]";
  }

  std::string string(const Node* node) const {
    std::string text;
    append_text(text, node);
    if (!is_utf8(text)) reject(node, "this string has half of a surrogate pair");
    std::string json;
    append_quoted(json, text);
    return json;
  }

  /// mongosh prints the lines of a string with `+` between them, and uses backticks if it has both kinds of quote.
  void append_text(std::string& text, const Node* node) const {
    if (node->is(Kind::Binary, js::Operator::Add)) {
      append_text(text, node->left());
      return append_text(text, node->right());
    }
    if (node->is(Kind::Template) && node->items().size() == 1) node = node->items().front();
    if (!node->is(Kind::String)) reject(node, "expected a value");
    // JavaScript would drop the backslash of an escape that it does not know, as in "C:\data".
    const std::string_view written = tree_.text(node->span);
    const std::string_view escapes = written.starts_with('"') ? "\"'\\/bfnrtu" : "\"'\\/bfnrtuxv`$";
    for (std::size_t at = written.find('\\'); at != std::string_view::npos; at = written.find('\\', at + 2)) {
      if (!escapes.contains(written[at + 1])) reject(node, "unknown escape; write a backslash as \\\\", at);
    }
    text += node->text;
  }

  std::string number(const Node* node, const std::string& sign) const {
    const std::string digits(tree_.text(node->span));
    if (digits.size() > 1 && digits[0] == '0' && is_digit(digits[1]))
      reject(node, "a number cannot start with 0; put it in quotes to keep it as text");
    if (digits.find_first_not_of("0123456789") != std::string::npos) {
      if (std::isinf(node->number)) reject(node, "this number is too large");
      return bson::to_json(bson::make_value(sign.empty() ? node->number : -node->number).get());
    }
    if (parse_integer(sign + digits)) return sign + digits;
    if (!bson::Decimal::parse(digits))
      reject(node, "this number has more than 34 digits; put it in quotes to keep it as text");
    return fmt::format(R"({{"$numberDecimal":"{}{}"}})", sign, digits);
  }

  std::string negative(const Node* node) const {
    if (node->op == js::Operator::Negate && node->operand()->is(Kind::Identifier, "Infinity"))
      return R"({"$numberDouble":"-Infinity"})";
    if (node->op != js::Operator::Negate || !node->operand()->is(Kind::Number)) reject(node, "expected a value");
    return number(node->operand(), "-");
  }

  static std::string word(const Node* node) {
    for (const auto& [name, json] : words) {
      if (node->is(Kind::Identifier, name)) return std::string(json);
    }
    if (node->text == "Object" || node->text == "Array") reject(node, cut_short);
    reject(node, fmt::format("expected a value, but found '{}'; text needs quotes", node->text));
  }

  std::string call(const Node* node) const {
    std::vector<bson::OwnedValue> owned;
    std::vector<bson::ValueView> arguments;
    for (const Node* argument : node->arguments()) {
      arguments.push_back(owned.emplace_back(bson::from_json(R"({"v":)" + translate(argument) + "}")["v"]).get());
    }
    const Node* callee = node->callee();
    const std::string name = callee->is(Kind::Member) ? callee->object()->text + "." + callee->text : callee->text;
    Buffer payload;
    bson::Type type = bson::Type::Missing;
    try {
      type = construct_value(name, js::BsonArguments(arguments), payload);
    } catch (const Error& error) {
      reject(node, error.what());
    }
    if (type == bson::Type::Missing) reject(node, fmt::format("{}() is not a BSON type", name));
    return bson::to_json(bson::ValueView(type, payload.data()));
  }

  const js::Tree& tree_;
};

}  // namespace

void require_utf8(std::string_view text, std::size_t offset) {
  if (is_utf8(text)) return;
  std::size_t at = 0;
  for (std::size_t next = 0;; at = next) {
    take_code_point(text, next);
    if (!is_utf8(text.substr(at, next - at))) break;
  }
  throw RecordError(ErrorCode::FailedToParse, "the file is not UTF-8; name its encoding, as in --encoding windows-1252",
                    offset + at);
}

std::string notation_to_json(std::string_view text) {
  require_utf8(text, 0);
  try {
    const std::unique_ptr<js::Tree> tree = js::parse_literal(std::string(text));
    return NotationTranslator(*tree).translate(tree->script);
  } catch (const js::SyntaxError& error) {
    static const Regex omission(R"(\.\.\. \d+ more (item|character|byte))", "");
    if (const std::optional<Regex::Match> found = omission.find(text))
      throw RecordError(ErrorCode::FailedToParse, cut_short, found->begin());
    throw RecordError(ErrorCode::FailedToParse, error.what(), error.offset());
  }
}

bson::OwnedDocument parse_notation(std::string_view text) { return bson::from_json(notation_to_json(text)); }

}  // namespace docfold::api
