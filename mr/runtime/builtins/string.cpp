#include <algorithm>

#include "lib/js/standard/number.h"
#include "lib/js/standard/unicode.h"
#include "mr/runtime/builtins/builtins.h"
#include "mr/runtime/strings.h"

namespace docfold::mr::runtime {
namespace {

constexpr double longest_repeat = 1 << 24;

/// An index that does not count from the end.
std::size_t clamped(Machine& machine, JsValue index, std::size_t length, std::size_t otherwise) {
  return static_cast<std::size_t>(
      std::clamp(to_integer(machine.arena, index, static_cast<double>(otherwise)), 0.0, static_cast<double>(length)));
}

JsValue char_at(Machine& machine, JsValue self, Arguments in) {
  const JsValue character = get(machine.arena, self, JsValue::number(to_integer(machine.arena, in[0])));
  return character.is(Tag::String) ? character : JsValue::string("");
}

JsValue char_code_at(Machine& machine, JsValue self, Arguments in) {
  const double index = to_integer(machine.arena, in[0]);
  if (index < 0 || index >= static_cast<double>(length_of(machine.arena, self))) return JsValue::number(NAN);
  return JsValue::number(unit_at(machine.arena, self, static_cast<std::size_t>(index)));
}

JsValue at(Machine& machine, JsValue self, Arguments in) {
  const double index = to_integer(machine.arena, in[0]);
  return get(machine.arena, self,
             JsValue::number(index < 0 ? index + static_cast<double>(length_of(machine.arena, self)) : index));
}

JsValue slice(Machine& machine, JsValue self, Arguments in) {
  const std::size_t length = length_of(machine.arena, self);
  return substring(machine.arena, self, to_position(machine.arena, in[0], length, 0),
                   to_position(machine.arena, in[1], length, length));
}

JsValue between(Machine& machine, JsValue self, Arguments in) {
  const std::size_t length = length_of(machine.arena, self);
  const std::size_t first = clamped(machine, in[0], length, 0);
  const std::size_t second = clamped(machine, in[1], length, length);
  return substring(machine.arena, self, std::min(first, second), std::max(first, second));
}

JsValue substr(Machine& machine, JsValue self, Arguments in) {
  const std::size_t length = length_of(machine.arena, self);
  const std::size_t begin = to_position(machine.arena, in[0], length, 0);
  return substring(machine.arena, self, begin, begin + clamped(machine, in[1], length - begin, length));
}

std::string_view needle(Machine& machine, JsValue wanted) {
  require(!wanted.is(Tag::Regex));
  return to_text(machine.arena, wanted);
}

/// The byte offset of a position that is given as an argument.
std::size_t byte_of(Machine& machine, JsValue self, JsValue position, bool end_by_default) {
  if (position.is(Tag::Undefined)) return end_by_default ? self.as_string().size() : 0;
  return byte_offset(machine.arena, self, clamped(machine, position, length_of(machine.arena, self), 0));
}

JsValue found_at(Machine& machine, JsValue self, std::size_t byte) {
  return byte == std::string_view::npos ? JsValue::number(-1) : JsValue::number(unit_offset(machine.arena, self, byte));
}

JsValue index_of(Machine& machine, JsValue self, Arguments in) {
  return found_at(machine, self, self.as_string().find(needle(machine, in[0]), byte_of(machine, self, in[1], false)));
}

JsValue last_index_of(Machine& machine, JsValue self, Arguments in) {
  require(in[1].is(Tag::Undefined) || !std::isnan(to_number(machine.arena, in[1])));
  return found_at(machine, self, self.as_string().rfind(needle(machine, in[0]), byte_of(machine, self, in[1], true)));
}

JsValue starts_with(Machine& machine, JsValue self, Arguments in) {
  return JsValue::boolean(
      self.as_string().substr(byte_of(machine, self, in[1], false)).starts_with(needle(machine, in[0])));
}

JsValue ends_with(Machine& machine, JsValue self, Arguments in) {
  return JsValue::boolean(
      self.as_string().substr(0, byte_of(machine, self, in[1], true)).ends_with(needle(machine, in[0])));
}

template <locale::LetterCase Wanted>
JsValue in_case(Machine& machine, JsValue self, Arguments /*in*/) {
  const std::string_view text = self.as_string();
  if (self.has(JsValue::Ascii)) {
    char* changed = machine.arena.allocate(text.size());
    std::ranges::transform(
        text, changed, [](char c) { return Wanted == locale::LetterCase::Upper ? ascii_upper(c) : ascii_lower(c); });
    return JsValue::string({changed, text.size()}, JsValue::Ascii);
  }
  try {
    return copy_string(machine.arena, js::change_case(text, Wanted));
  } catch (const Error&) {
    bail();
  }
}

template <locale::LetterCase Wanted>
JsValue in_case_of_locale(Machine& machine, JsValue self, Arguments in) {
  if (in.size() == 0) return in_case<Wanted>(machine, self, in);
  return method_on_duktape(machine, Wanted == locale::LetterCase::Upper ? "toLocaleUpperCase" : "toLocaleLowerCase",
                           self, in);
}

template <bool Start, bool End>
JsValue trim(Machine& /*machine*/, JsValue self, Arguments /*in*/) {
  const std::string_view text = Start ? js::trim_start(self.as_string()) : self.as_string();
  return part_of(self, End ? js::trim_end(text) : text);
}

JsValue repeated(Machine& machine, JsValue text, double times) {
  require(times >= 0 && times * static_cast<double>(text.as_string().size() + 1) < longest_repeat);
  JsValue result = JsValue::string("");
  for (auto left = static_cast<std::size_t>(times); left > 0; --left) result = concatenate(machine.arena, result, text);
  return result;
}

template <bool AtStart>
JsValue pad(Machine& machine, JsValue self, Arguments in) {
  const double missing = to_integer(machine.arena, in[0]) - static_cast<double>(length_of(machine.arena, self));
  const JsValue filler = in[1].is(Tag::Undefined) ? JsValue::string(" ") : to_string(machine.arena, in[1]);
  if (missing <= 0 || filler.as_string().empty()) return self;
  const JsValue plenty =
      repeated(machine, filler, std::ceil(missing / static_cast<double>(length_of(machine.arena, filler))));
  const JsValue padding = substring(machine.arena, plenty, 0, static_cast<std::size_t>(missing));
  return AtStart ? concatenate(machine.arena, padding, self) : concatenate(machine.arena, self, padding);
}

JsValue concat(Machine& machine, JsValue self, Arguments in) {
  for (const JsValue& part : in) self = concatenate(machine.arena, self, to_string(machine.arena, part));
  return self;
}

JsValue locale_compare(Machine& machine, JsValue self, Arguments in) {
  if (in.size() > 1) return method_on_duktape(machine, "localeCompare", self, in);
  return JsValue::number(js::difference_of_units(self.as_string(), to_string(machine.arena, in[0]).as_string()));
}

JsValue itself(Machine& /*machine*/, JsValue self, Arguments /*in*/) { return self; }

constexpr Builtin methods[] = {
    {"charAt", char_at},
    {"charCodeAt", char_code_at},
    {"at", at},
    {"slice", slice},
    {"substring", between},
    {"substr", substr},
    {"indexOf", index_of},
    {"lastIndexOf", last_index_of},
    {"startsWith", starts_with},
    {"endsWith", ends_with},
    {"toLowerCase", in_case<locale::LetterCase::Lower>},
    {"toUpperCase", in_case<locale::LetterCase::Upper>},
    {"toLocaleLowerCase", in_case_of_locale<locale::LetterCase::Lower>},
    {"toLocaleUpperCase", in_case_of_locale<locale::LetterCase::Upper>},
    {"trim", trim<true, true>},
    {"trimStart", trim<true, false>},
    {"trimLeft", trim<true, false>},
    {"trimEnd", trim<false, true>},
    {"trimRight", trim<false, true>},
    {"padStart", pad<true>},
    {"padEnd", pad<false>},
    {"concat", concat},
    {"localeCompare", locale_compare},
    {"toString", itself},
    {"valueOf", itself},
    {"includes", [](Machine& machine, JsValue self,
                    Arguments in) { return JsValue::boolean(index_of(machine, self, in).as_number() >= 0); }},
    {"repeat", [](Machine& machine, JsValue self,
                  Arguments in) { return repeated(machine, self, to_integer(machine.arena, in[0])); }},
};

JsValue from_char_code(Machine& machine, JsValue /*self*/, Arguments in) {
  std::string text;
  for (const JsValue& code : in) {
    const auto unit = static_cast<char16_t>(js::to_int32(to_number(machine.arena, code)));
    require(!js::is_surrogate(unit));
    append_code_point(text, unit);
  }
  return copy_string(machine.arena, text);
}

constexpr Builtin functions[] = {
    {"String.fromCharCode", from_char_code},
    {"String", [](Machine& machine, JsValue,
                  Arguments in) { return in.size() == 0 ? JsValue::string("") : to_string(machine.arena, in[0]); }},
    {"isString", [](Machine&, JsValue, Arguments in) { return JsValue::boolean(in[0].is(Tag::String)); }},
};

}  // namespace

Builtins string_methods() { return methods; }
Builtins string_functions() { return functions; }

}  // namespace docfold::mr::runtime
