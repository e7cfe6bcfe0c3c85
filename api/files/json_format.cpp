// JSON files: documents one after another, or in one array, in strict JSON or in the shell's notation.
//
// `cut` finds where a record ends without parsing it, so that chunks can be parsed in parallel. A chunk is then read in
// the quickest way that works: a line at a time, else by matching braces, else by translating the notation to JSON.
#include <algorithm>

#include "api/files/format.h"
#include "api/files/notation.h"
#include "lib/bson/json_reader.h"

namespace docfold::api {
namespace {

constexpr std::size_t none = std::string_view::npos;
constexpr std::string_view blanks = " \t\r\n";

/// The end of the comment at `at`, or `at` itself if there is none.
std::size_t skip_comment(std::string_view text, std::size_t at) {
  if (text.substr(at).starts_with("//")) return std::min(text.find('\n', at), text.size());
  return text.substr(at).starts_with("/*") ? std::min(text.find("*/", at + 2), text.size() - 2) + 2 : at;
}

/// The end of a string or a regular expression. One that is never closed ends with its line.
std::size_t skip_quoted(std::string_view text, std::size_t at) {
  const char quote = text[at];
  for (++at; at < text.size() && text[at] != quote && text[at] != '\n'; ++at) at += text[at] == '\\' ? 1 : 0;
  return at + 1;
}

/// Just past the brace that closes the one at `at`, or `none`.
std::size_t record_end(std::string_view text, std::size_t at) {
  for (std::size_t depth = 0; at < text.size();) {
    const char next = text[at];
    if (next == '"' || next == '\'' || next == '`' || next == '/') {
      const std::size_t after = next == '/' ? skip_comment(text, at) : at;
      at = after != at ? after : skip_quoted(text, at);
      continue;
    }
    ++at;
    depth += next == '{' ? 1 : 0;
    if (next == '}' && --depth == 0) return at;
  }
  return none;
}

/// Past blanks, commas and comments.
std::size_t skip_between(std::string_view text, std::size_t at) {
  for (std::size_t before = none; at != before && at < text.size();) {
    before = at;
    at = text[at] == ',' || blanks.find(text[at]) != none ? at + 1 : skip_comment(text, at);
  }
  return at;
}

std::string why_no_document(std::string_view text) {
  if (text.substr(0, text.find('{')).find(R"(Type "it" for more)") != none)
    return R"(the shell printed only some of the documents; copy those of toArray(), or remove each 'Type "it" for more')";
  if (text.starts_with(']')) return "the array ends here, but the file goes on";
  if (text.starts_with('[')) return "expected a document, in braces, and not an array";
  return "expected a document, in braces; for a table, use --type csv";
}

/// Parses one chunk. Most files are strict JSON with a document on each line, so it assumes both until one fails.
class ChunkParser {
 public:
  ChunkParser(std::string_view text, bool in_array, Format::Accept accept, Format::Reject reject)
      : text_(text), in_array_(in_array), accept_(accept), reject_(reject), by_lines_(!in_array) {}

  /// Returns whether it met the end of the array.
  bool parse() {
    std::size_t end = 0;
    for (std::size_t at = skip_between(text_, 0); at < text_.size(); at = skip_between(text_, end)) {
      if (in_array_ && text_[at] == ']') {
        end = skip_between(text_, at + 1);
        if (end == text_.size()) return true;
        if (text_[end++] == '[') continue;  // one array follows another, as pages of results do
      }
      const std::size_t line_end = in_array_ ? at + 1 : std::min(text_.find('\n', at), text_.size());
      try {
        end = line_end;
        read(at, end);
        accept_(bson::View(document_.data()), at);
      } catch (const RecordError& error) {
        // A line that lacks its closing brace must not take the good lines after it along.
        if (line_end < end && text_.substr(line_end).starts_with("\n{")) end = line_end;
        reject_({error.code(), error.what(), std::min(at + error.offset(), end)});
      } catch (const Error& error) {
        reject_({error.code(), error.what(), at});
      }
    }
    return false;
  }

 private:
  /// `end` starts at the end of the line, and is moved to that of the record.
  void read(std::size_t at, std::size_t& end) {
    if (text_[at] != '{') throw RecordError(ErrorCode::FailedToParse, why_no_document(text_.substr(at)), 0);
    if (by_lines_ && try_strict(text_.substr(at, end - at))) return;
    by_lines_ = false;
    end = std::min(record_end(text_, at), text_.size());
    const std::string_view record = text_.substr(at, end - at);
    if (strict_ && try_strict(record)) return;
    strict_ = false;
    document_.clear();
    if (reader_.read(notation_to_json(record), document_) != bson::Type::Document)
      throw Error(ErrorCode::FailedToParse, "expected a document");
  }

  bool try_strict(std::string_view record) {
    try {
      document_.clear();
      return reader_.read_padded(record, document_) == bson::Type::Document;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::Overflow) throw;  // too deep in any notation
      return false;
    }
  }

  std::string_view text_;
  bool in_array_;
  Format::Accept accept_;
  Format::Reject reject_;
  bool by_lines_;
  bool strict_ = true;
  bson::JsonReader reader_;
  Buffer document_;
};

class JsonFormat final : public Format {
 public:
  std::size_t begin(std::string_view start) override {
    const std::size_t first = skip_between(start, 0);
    in_array_ = start.substr(first).starts_with('[');
    return in_array_ ? first + 1 : 0;
  }

  std::size_t cut(std::string_view text) const override {
    // Within a document, a comma would come between these.
    for (std::size_t at = text.size(); !in_array_ && at > 0;) {
      at = text.rfind("\n{", at - 1);
      if (at == none) break;
      if (const std::size_t last = text.find_last_not_of(blanks, at); last != none && text[last] == '}') return at + 1;
    }
    std::size_t cut = 0;
    while (true) {
      const std::size_t start = text.find('{', skip_between(text, cut));
      const std::size_t end = start == none ? none : record_end(text, start);
      if (end == none) return cut;
      cut = end;
    }
  }

  void parse(std::string_view chunk, bool is_last, Accept accept, Reject reject) const override {
    const bool closed = ChunkParser(chunk, in_array_, accept, reject).parse();
    if (in_array_ && is_last && !closed)
      reject({ErrorCode::FailedToParse, "the array is never closed; the file may be cut short", chunk.size()});
  }

 private:
  bool in_array_ = false;
};

}  // namespace

std::unique_ptr<Format> json_format() { return std::make_unique<JsonFormat>(); }

}  // namespace docfold::api
