#include "lib/js/syntax/lexer.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "lib/base/text.h"
#include "lib/js/standard/number.h"
#include "lib/js/standard/unicode.h"

namespace docfold::js {
namespace {

// Longest first.
constexpr std::string_view punctuators[] = {
    ">>>=", "===", "!==", "**=", "<<=", ">>=", ">>>", "...", "&&=", "||=", "?\?=", "=>", "==", "!=", "<=",
    ">=",   "&&",  "||",  "??",  "?.",  "++",  "--",  "+=",  "-=",  "*=",  "/=",   "%=", "&=", "|=", "^=",
    "<<",   ">>",  "**",  "{",   "}",   "(",   ")",   "[",   "]",   ";",   ",",    "<",  ">",  "+",  "-",
    "*",    "/",   "%",   "&",   "|",   "^",   "!",   "~",   "?",   ":",   "=",    "."};

bool is_curly_quote(char32_t c) { return c >= 0x2018 && c <= 0x201F; }

bool is_word_character(char32_t c) {
  if (c < 0x80) return is_letter(static_cast<char>(c)) || is_digit(static_cast<char>(c)) || c == '_' || c == '$';
  const bool punctuation = (c >= 0x2000 && c <= 0x206F) || (c >= 0x3000 && c <= 0x3003) || (c >= 0xFF01 && c <= 0xFF0F);
  return !is_white_space(c) && !punctuation;
}

}  // namespace

Lexer::Lexer(const Tree& tree) : tree_(&tree), source_(tree.source()) {
  if (source_.starts_with("#!")) at_ = std::min(source_.find('\n'), source_.size());
}

Token Lexer::next() {
  Token token;
  token.after_newline = skip_blanks();
  const std::size_t begin = at_;
  const char first = peek();
  if (at_end()) return finish(token, Token::Type::End, begin);
  if (is_digit(first) || (first == '.' && is_digit(peek(1)))) {
    token.number = read_number();
    return finish(token, Token::Type::Number, begin);
  }
  if (first == '"' || first == '\'' || first == '`') {
    read_quoted(first, token.value);
    return finish(std::move(token), first == '`' ? Token::Type::Template : Token::Type::String, begin);
  }
  read_word();
  if (at_ > begin) return finish(token, Token::Type::Word, begin);
  read_punctuator();
  return finish(token, Token::Type::Punctuator, begin);
}

Token Lexer::reread_as_regex(const Token& slash) {
  at_ = slash.span.begin + 1;
  for (bool in_class = false; peek() != '/' || in_class; ++at_) {
    if (peek() == '\\') {
      ++at_;
    } else if (peek() == '[' || peek() == ']') {
      in_class = peek() == '[';
    }
    if (at_end() || peek() == '\n') tree_->reject(slash.span.begin, "this regular expression is never closed");
  }
  ++at_;
  read_word();
  return finish(slash, Token::Type::Regex, slash.span.begin);
}

Token Lexer::reread_as_template(const Token& brace) {
  Token token;
  at_ = brace.span.begin;
  read_quoted('`', token.value);
  return finish(std::move(token), Token::Type::Template, brace.span.begin);
}

bool Lexer::skip(std::string_view text) {
  if (!source_.substr(at_).starts_with(text)) return false;
  at_ += text.size();
  return true;
}

bool Lexer::skip_blanks() {
  const std::size_t begin = at_;
  while (!at_end()) {
    std::size_t after = at_;
    if (is_white_space(take_code_point(source_, after))) {
      at_ = after;
    } else if (skip("//")) {
      at_ = std::min(source_.find_first_of("\r\n", at_), source_.size());
    } else if (skip("/*")) {
      const std::size_t close = source_.find("*/", at_);
      if (close == std::string_view::npos) tree_->reject(at_ - 2, "this comment is never closed", true);
      at_ = close + 2;
    } else {
      break;
    }
  }
  return source_.substr(begin, at_ - begin).find_first_of("\r\n") != std::string_view::npos;
}

Token Lexer::finish(Token token, Token::Type type, std::size_t begin) const {
  token.type = type;
  token.span = {static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(at_)};
  token.text = source_.substr(begin, at_ - begin);
  return token;
}

void Lexer::read_word() {
  for (std::size_t after = at_; !at_end() && is_word_character(take_code_point(source_, after));) at_ = after;
}

double Lexer::read_number() {
  const std::size_t begin = at_;
  const bool has_radix = peek() == '0' && is_letter(peek(1)) && ascii_lower(peek(1)) != 'e';
  const auto skip_digits = [this] {
    while (is_digit(peek()) || peek() == '_') ++at_;
  };
  skip_digits();
  if (!has_radix && skip(".")) skip_digits();
  if (!has_radix && (skip("e") || skip("E")) && !skip("+")) skip("-");
  read_word();
  std::string text(source_.substr(begin, at_ - begin));
  std::erase(text, '_');
  if (text.ends_with('n')) tree_->reject(begin, "BigInt is not supported; use NumberLong");
  const bool legacy_octal = text[0] == '0' && text.find_first_not_of("01234567") == std::string::npos;
  const double number = legacy_octal ? parse_int(text, 8) : string_to_number(text);
  if (std::isnan(number)) tree_->reject(begin, fmt::format("'{}' is not a number", text));
  return number;
}

/// Starts on the opening character. A template part also ends after `${`.
void Lexer::read_quoted(char quote, std::string& value) {
  const std::size_t begin = at_++;
  const bool is_template = quote == '`';
  while (!skip({&quote, 1}) && !(is_template && skip("${"))) {
    if (at_end() || (!is_template && peek() == '\n')) {
      tree_->reject(begin, "this string is never closed", is_template || (at_end() && source_.ends_with("\\\n")));
    }
    if (skip("\\")) {
      read_escape(value);
    } else if (skip("\r\n")) {
      value += '\n';
    } else {
      value += source_[at_++];
    }
  }
  if (!is_ascii(value)) value = join_surrogates(value, LoneSurrogates::Keep);
}

void Lexer::read_escape(std::string& value) {
  constexpr std::string_view letters = "bfnrtv";
  constexpr std::string_view controls = "\b\f\n\r\t\v";
  if (at_end() || skip("\r\n") || skip("\n")) return;
  if (const std::size_t control = letters.find(peek()); control != std::string_view::npos) {
    value += controls[control];
    ++at_;
  } else if (skip("x")) {
    append_code_point(value, read_hex(2));
  } else if (skip("u{")) {
    append_code_point(value, read_hex(source_.find('}', at_) - at_));
    ++at_;
  } else if (skip("u")) {
    append_code_point(value, read_hex(4));
  } else if (peek() >= '0' && peek() <= '7') {
    char32_t code = 0;
    for (int digits = 0; digits < 3 && code < 32 && peek() >= '0' && peek() <= '7'; ++digits) {
      code = code * 8 + static_cast<char32_t>(source_[at_++] - '0');
    }
    append_code_point(value, code);
  } else {
    value += source_[at_++];
  }
}

char32_t Lexer::read_hex(std::size_t digits) {
  const std::string_view text = source_.substr(at_, digits);
  std::uint32_t code = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), code, 16);
  if (text.size() != digits || error != std::errc() || end != text.end() || code > 0x10FFFF) {
    tree_->reject(at_, "malformed escape sequence");
  }
  at_ += digits;
  return code;
}

void Lexer::read_punctuator() {
  const bool conditional_then_fraction = peek() == '?' && peek(1) == '.' && is_digit(peek(2));
  if (conditional_then_fraction && skip("?")) return;
  const char first = peek();
  if (std::ranges::any_of(punctuators, [&](std::string_view text) { return text[0] == first && skip(text); })) return;
  std::size_t after = at_;
  const char32_t stray = take_code_point(source_, after);
  const std::string_view text = source_.substr(at_, after - at_);
  if (is_curly_quote(stray)) tree_->reject(at_, fmt::format("{} is a curly quote; type a straight one, \" or '", text));
  if (stray == '#') tree_->reject(at_, "private class members are not supported");
  tree_->reject(at_, fmt::format("unexpected character '{}' (U+{:04X})", text, static_cast<std::uint32_t>(stray)));
}

}  // namespace docfold::js
