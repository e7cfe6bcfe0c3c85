#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "docfold/error.h"
#include "lib/bson/value.h"

namespace docfold::bson {

/// Reads a command or an options document by name and type. A null option is absent. Each getter throws Error, naming
/// the option, when it has another type; `finish` refuses the options that nobody asked for.
class Options {
 public:
  /// Whether an unknown option is refused even if it is null.
  enum class Nulls : bool { Ignore, Count };

  /// `owner` names the command in messages. Both arguments are borrowed.
  Options(std::string_view owner, View document);

  ValueView value(std::string_view name);
  ValueView required(std::string_view name);
  /// These two tell a null from an absent option.
  ValueView exact(std::string_view name);
  ValueView present(std::string_view name);
  ValueView typed(std::string_view name, Type type);

  std::optional<std::string_view> string(std::string_view name);
  std::string_view required_string(std::string_view name);
  /// An absent document or array reads as empty.
  View document(std::string_view name);
  View array(std::string_view name);
  /// Takes booleans and numbers.
  bool flag(std::string_view name, bool otherwise = false);
  /// Takes only booleans.
  bool boolean(std::string_view name, bool otherwise = false);
  std::optional<double> number(std::string_view name);
  std::optional<std::int64_t> integer(std::string_view name);
  /// A whole number that is not negative.
  std::optional<std::uint64_t> count(std::string_view name);

  /// Throws Error if any option is null.
  void refuse_nulls() const;
  /// Accepts options that change nothing here.
  void accept(std::initializer_list<std::string_view> names);
  /// The options that nobody has asked for, for someone else to read and finish.
  OwnedDocument rest() const;
  void finish(ErrorCode code = ErrorCode::InvalidOptions, Nulls nulls = Nulls::Ignore) const;

 private:
  [[noreturn]] void reject(std::string_view name, ValueView value, std::string_view expected) const;

  std::string_view owner_;
  View document_;
  /// A bit for the length of each name in it. Most options that are asked for are absent, and this mostly says so.
  std::uint64_t name_lengths_ = 0;
  std::vector<std::string_view> known_;
};

}  // namespace docfold::bson
