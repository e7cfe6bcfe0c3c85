#pragma once

#include "lib/js/syntax/tree.h"

namespace docfold::js {

struct Token {
  enum class Type : std::uint8_t { End, Word, Punctuator, Number, String, Template, Regex };

  Type type = Type::End;
  Span span;
  /// The token as written.
  std::string_view text;
  /// A string's or a template part's characters, as UTF-8 in which lone surrogates may stand.
  std::string value;
  double number = 0;
  bool after_newline = false;

  bool is(std::string_view word_or_punctuator) const {
    return (type == Type::Word || type == Type::Punctuator) && text == word_or_punctuator;
  }
};

/// Cuts source text into tokens, on demand: only the parser knows whether a `/` starts a regular expression, and
/// whether a `}` resumes a template. Copy it to look ahead.
class Lexer {
 public:
  explicit Lexer(const Tree& tree);

  Token next();
  /// Reads again from the last token, a `/` or `/=`.
  Token reread_as_regex(const Token& slash);
  /// Reads again from the last token, a `}`.
  Token reread_as_template(const Token& brace);

 private:
  char peek(std::size_t ahead = 0) const { return at_ + ahead < source_.size() ? source_[at_ + ahead] : '\0'; }
  bool at_end() const { return at_ >= source_.size(); }
  bool skip(std::string_view text);
  bool skip_blanks();
  Token finish(Token token, Token::Type type, std::size_t begin) const;

  void read_word();
  double read_number();
  void read_quoted(char quote, std::string& value);
  void read_escape(std::string& value);
  char32_t read_hex(std::size_t digits);
  void read_punctuator();

  const Tree* tree_;
  std::string_view source_;
  std::size_t at_ = 0;
};

}  // namespace docfold::js
