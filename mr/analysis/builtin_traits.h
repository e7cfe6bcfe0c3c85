#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace docfold::mr {

/// What a builtin does besides computing a result from the contents of its operands.
enum Trait : std::uint32_t {
  // Dangers.

  /// It changes the object that it is called on.
  Mutates = 1 << 0,
  MutatesArgument = 1 << 1,
  /// It may return, store or hand to a callback an object that it was given, or one inside that.
  Retains = 1 << 2,
  /// It can tell an object from an equal copy.
  ObservesIdentity = 1 << 3,
  /// It draws on chance or the clock, always or when it is given no arguments.
  Varies = 1 << 4,
  VariesWhenBare = 1 << 5,
  Prints = 1 << 6,
  /// It reaches variables or builtins that the code does not name.
  Reflects = 1 << 7,
  /// It is `call` or its kin, and does whatever the function that it is called on does.
  Forwards = 1 << 8,
  /// Any object from BSON may inherit it, so that reading this name need not give undefined.
  Inherited = 1 << 9,
  /// It leads from an object to a builtin or to a function.
  LeadsOutside = 1 << 10,
  /// Lowered code, the prelude or the compiler takes this global's meaning for granted.
  Vital = 1 << 11,

  // Promises.

  /// Its result is a new object.
  ReturnsFresh = 1 << 12,
  /// It calls one of its arguments, and does not keep that function.
  CallsFirst = 1 << 13,
  CallsSecond = 1 << 14,
  /// The argument after the callback is the callback's `this`.
  PassesThis = 1 << 15,
  /// It does nothing with its object's items but to give each to the callback, as the first argument.
  OnlyVisitsItems = 1 << 16,
  ReturnsIterator = 1 << 17,
  /// It reads its first argument, an iterable, to the end, and does not keep it.
  Drains = 1 << 18,
  /// It is a constant that is no object, or an object whose every property is a number or a function.
  Primitive = 1 << 19,
  HoldsNumbers = 1 << 20,
};

/// The traits of a name, from the one table of builtins. A name that is not in it is unsafe: it may change, keep and
/// compare whatever it is given, and promises nothing.
class Traits {
 public:
  /// Of every builtin method or property of this name, whatever it is on.
  static Traits of_member(std::string_view name);
  /// By path, such as "Object.keys" or "Map", with or without `new`.
  static Traits of_global(std::string_view path);
  static Traits unknown() { return {Mutates | MutatesArgument | Retains | ObservesIdentity, false}; }

  bool is_known() const { return is_known_; }
  bool has_any(std::uint32_t traits) const { return (traits_ & traits) != 0; }
  bool may_change_operands() const { return has_any(Mutates | MutatesArgument); }
  /// Whether the argument at this position, from 0, is its callback.
  bool calls_argument(std::size_t position) const {
    return (position == 0 && has_any(CallsFirst)) || (position == 1 && has_any(CallsSecond));
  }

 private:
  Traits(std::uint32_t traits, bool is_known) : traits_(traits), is_known_(is_known) {}

  std::uint32_t traits_;
  bool is_known_;
};

inline bool is_inherited_name(std::string_view name) { return Traits::of_member(name).has_any(Inherited); }

}  // namespace docfold::mr
