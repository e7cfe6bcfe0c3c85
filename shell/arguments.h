#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/bson/value.h"

namespace docfold::shell {

struct Flag {
  const char* name;
  bool takes_value = true;
  char letter = 0;
  /// It may be left out, and is then empty. It has to be joined to the flag, as in `--archive=FILE`.
  bool value_is_optional = false;
};

/// One subcommand's command line.
class CommandLine {
 public:
  /// `words[0]` is the name of the program or subcommand. Throws Error for a flag that is unknown or lacks its value.
  /// Borrows the flags.
  CommandLine(std::span<char*> words, std::span<const Flag> flags);

  bool has(std::string_view flag) const { return values_.contains(flag); }
  /// The last one given.
  std::optional<std::string> value(std::string_view flag) const;
  std::string required(std::string_view flag) const;
  std::vector<std::string> all(std::string_view flag) const;
  /// The one thing that may be given either as an operand or by this flag.
  std::string operand_or(std::string_view flag, const std::string& otherwise) const;
  /// Throws Error, with the reason, if any of the flags was given.
  void refuse(std::initializer_list<std::string_view> flags, std::string_view reason) const;
  /// For a command that takes only flags.
  void refuse_operands() const;
  /// The flags but for these, as options: true for one that takes no value, or else its values with commas between.
  bson::OwnedDocument as_options(std::initializer_list<std::string_view> except) const;
  /// The words that are not flags.
  const std::vector<std::string>& operands() const { return operands_; }

 private:
  std::map<std::string, std::vector<std::string>, std::less<>> values_;
  std::vector<std::string> operands_;
  std::span<const Flag> flags_;
};

}  // namespace docfold::shell
