#pragma once

#include <string>
#include <vector>

#include "lib/bson/options.h"

namespace docfold::api {

/// The options of an import or an export. They have the names of the program's flags, and may be spelt as on a command
/// line or as in a script. Each getter throws Error, naming the flag, at a value that it cannot take.
class FileOptions {
 public:
  /// Borrows both.
  FileOptions(std::string_view owner, bson::View given) : options_(owner, given) {}

  bool has(std::string_view name) { return static_cast<bool>(options_.value(name)); }
  bool flag(std::string_view name) { return options_.flag(name); }
  std::optional<std::string> text(std::string_view name);
  std::optional<std::uint64_t> count(std::string_view name);
  /// Takes text with commas between the items, or an array of the items.
  std::vector<std::string> list(std::string_view name);
  /// `fields`, or the lines of `fieldFile`.
  std::vector<std::string> fields();
  /// The place of its value among the choices.
  std::optional<std::size_t> choice(std::string_view name, std::initializer_list<std::string_view> choices);

  /// Throws Error, with the reason, if any of them was given.
  void refuse(std::initializer_list<std::string_view> names, std::string_view reason);
  /// Accepts options that change nothing.
  void accept(std::initializer_list<std::string_view> names) { options_.accept(names); }
  /// Refuses those that nobody asked for.
  void finish() const { options_.finish(); }

 private:
  bson::Options options_;
};

/// Cuts text at each separator that is outside parentheses, and trims the items.
std::vector<std::string> split_list(std::string_view text, char separator);

}  // namespace docfold::api
