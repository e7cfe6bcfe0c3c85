#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace docfold::mr {

/// What a builtin may do besides computing a result from the contents of its operands.
enum Trait : std::uint16_t {
  /// It changes the object that it is called on.
  Mutates = 1 << 0,
  MutatesArgument = 1 << 1,
  /// It may return, store or hand to a callback an object that it was given, or one inside that.
  Retains = 1 << 2,
  /// It can tell an object from an equal copy.
  ObservesIdentity = 1 << 3,
  /// It calls one of its arguments, and does not keep that function.
  CallsFirst = 1 << 4,
  CallsSecond = 1 << 5,
  /// The argument after the callback is the callback's `this`.
  PassesThis = 1 << 6,
  /// It draws on chance or the clock, always or when it is given no arguments.
  Varies = 1 << 7,
  VariesWhenBare = 1 << 8,
  Prints = 1 << 9,
  /// It reaches variables or builtins that the code does not name.
  Reflects = 1 << 10,
  /// Its result is a new object. This is the one trait that is a promise, and not a danger.
  ReturnsFresh = 1 << 11,
};

/// The traits of a name, from the one table of builtins. A name that is not in it is unsafe: it may change, keep and
/// compare whatever it is given.
class Traits {
 public:
  /// Of every builtin method of this name, whatever it is called on.
  static Traits of_method(std::string_view name);
  /// By path, such as "Object.keys" or "Map", with or without `new`.
  static Traits of_function(std::string_view path);
  static Traits unknown() { return {Mutates | MutatesArgument | Retains | ObservesIdentity, false}; }

  bool is_known() const { return is_known_; }
  bool has_any(unsigned traits) const { return (traits_ & traits) != 0; }
  /// Whether the argument at this position, from 0, is its callback.
  bool calls_argument(std::size_t position) const {
    return (position == 0 && has_any(CallsFirst)) || (position == 1 && has_any(CallsSecond));
  }

 private:
  Traits(unsigned traits, bool is_known) : traits_(traits), is_known_(is_known) {}

  unsigned traits_;
  bool is_known_;
};

}  // namespace docfold::mr
