// RegExp, and the methods of strings that search by one or by plain text.
#include <algorithm>

#include "lib/js/standard/number.h"
#include "mr/compiler/builtins/builtins.h"
#include "mr/compiler/pattern.h"
#include "mr/compiler/strings.h"

namespace docfold::mr::compiler {
namespace {

/// Finds a RegExp, or plain text, in one subject. Offsets are in bytes.
class Search {
 public:
  Search(Machine& machine, Value subject, Value wanted)
      : machine_(machine), subject_(subject), text_(subject.as_string()) {
    if (wanted.is(Tag::Regex)) {
      pattern_ = wanted.as_regex().pattern;
      pattern_->check_subject(subject);
    } else {
      needle_ = to_text(machine.arena, wanted);
    }
  }

  bool find(std::size_t from) {
    if (from > text_.size()) return false;
    if (pattern_ == nullptr) {
      plain_[0] = needle_.size() == 1 ? text_.find(needle_[0], from) : text_.find(needle_, from);
      plain_[1] = plain_[0] + needle_.size();
      return plain_[0] != std::string_view::npos;
    }
    machine_.tick();
    const std::optional<Pattern::Match> found = pattern_->find(text_, from);
    if (found) match_ = *found;
    return found.has_value();
  }

  /// These hold until any pattern is next matched.
  std::size_t begin() const { return match_.begin(); }
  std::size_t end() const { return match_.end(); }
  std::size_t groups() const { return pattern_ != nullptr ? pattern_->groups() : 0; }
  Value group(std::size_t number) const {
    return match_.has(number) ? between(match_.begin(number), match_.end(number)) : Value();
  }

  Value all_groups() const {
    const Value list = new_array(machine_.arena);
    for (std::size_t number = 0; number <= groups(); ++number) list.as_array().push(machine_.arena, group(number));
    return list;
  }

  Value as_match() const { return all_groups().as_array().as_match_at(unit_offset(subject_, begin())); }

  Value between(std::size_t from, std::size_t to) const { return part_of(subject_, {text_.data() + from, to - from}); }
  std::size_t size() const { return text_.size(); }

  /// The offset one UTF-16 unit further on.
  std::size_t after(std::size_t offset) const {
    if (offset == text_.size()) return offset + 1;
    require(take_code_point(text_, offset) <= 0xFFFF);
    return offset;
  }

  std::size_t resume() const { return end() > begin() ? end() : after(end()); }

 private:
  Machine& machine_;
  Value subject_;
  std::string_view text_;
  const Pattern* pattern_ = nullptr;
  std::string_view needle_;
  std::array<std::size_t, 2> plain_{};
  Pattern::Match match_{plain_.data(), 1};
};

bool is_global(Value regex) { return regex.is(Tag::Regex) && regex.as_regex().pattern->is_global(); }

/// What other methods do to a RegExp's `lastIndex` is left to Duktape.
Value unused_regex(Value regex) {
  require(!regex.is(Tag::Regex) || regex.as_regex().last_index == 0);
  return regex;
}

Value construct(Machine& machine, Value /*self*/, Arguments in) {
  require(in[0].is(Tag::String));
  const std::string_view flags = in[1].is(Tag::Undefined) ? "" : to_text(machine.arena, in[1]);
  return Value::regex(machine.arena.make<Regex>(&machine.pattern(in[0].as_string(), flags)));
}

Value as_regex(Machine& machine, Value given) {
  return given.is(Tag::Regex) ? unused_regex(given) : construct(machine, {}, {{&given, 1}});
}

Value split(Machine& machine, Value self, Arguments in) {
  if (in[0].is(Tag::Undefined)) return require(in.size() < 2), copy_array(machine.arena, {&self, 1});
  const Value parts = new_array(machine.arena);
  Array& list = parts.as_array();
  Search search(machine, self, unused_regex(in[0]));
  std::size_t start = 0;
  for (std::size_t from = 0; from < search.size() && search.find(from) && search.begin() < search.size();) {
    if (search.end() == start) {
      from = search.after(from);
      continue;
    }
    list.push(machine.arena, search.between(start, search.begin()));
    for (std::size_t number = 1; number <= search.groups(); ++number) list.push(machine.arena, search.group(number));
    from = start = search.end();
  }
  if (search.size() > 0 || !search.find(0)) list.push(machine.arena, search.between(start, search.size()));
  if (!in[1].is(Tag::Undefined)) {
    const auto limit = static_cast<std::uint32_t>(js::to_int32(to_number(machine.arena, in[1])));
    list.resize(machine.arena, std::min<std::size_t>(limit, list.slots(machine.arena).size()));
  }
  return parts;
}

/// Fills in `$1`, `$&` and `$$`.
Value expand(Machine& machine, const Search& search, Value replacement) {
  std::string_view rest = replacement.as_string();
  Value text = Value::string("");
  for (std::size_t at = rest.find('$'); at != std::string_view::npos && at + 1 < rest.size(); at = rest.find('$')) {
    const char sign = rest[at + 1];
    const auto number = static_cast<std::size_t>(sign == '&' ? 0 : sign - '0');
    const bool is_group = sign == '&' || (number >= 1 && number <= std::min<std::size_t>(search.groups(), 9) &&
                                          (at + 2 == rest.size() || !is_digit(rest[at + 2])));
    require(is_group || sign == '$');
    text = concatenate(machine.arena, text, part_of(replacement, rest.substr(0, is_group ? at : at + 1)));
    if (is_group && search.group(number).is(Tag::String)) text = concatenate(machine.arena, text, search.group(number));
    rest.remove_prefix(at + 2);
  }
  return concatenate(machine.arena, text, part_of(replacement, rest));
}

Value call_replacer(Machine& machine, const Search& search, Value subject, Value replacer) {
  const Value arguments = search.all_groups();
  arguments.as_array().push(machine.arena, Value::number(unit_offset(subject, search.begin())));
  arguments.as_array().push(machine.arena, subject);
  return to_string(machine.arena, machine.call(replacer, {}, items_of(machine, arguments)));
}

template <bool All>
Value replace(Machine& machine, Value self, Arguments in) {
  require(!All || !in[0].is(Tag::Regex) || is_global(in[0]));
  Search search(machine, self, unused_regex(in[0]));
  const Value replacement = in[1].is(Tag::Function) ? in[1] : to_string(machine.arena, in[1]);
  Value text = Value::string("");
  std::size_t copied = 0;
  for (std::size_t from = 0; search.find(from);) {
    text = concatenate(machine.arena, text, search.between(copied, search.begin()));
    copied = search.end();
    from = All || is_global(in[0]) ? search.resume() : SIZE_MAX;
    text = concatenate(machine.arena, text,
                       replacement.is(Tag::Function) ? call_replacer(machine, search, self, replacement)
                                                     : expand(machine, search, replacement));
  }
  return concatenate(machine.arena, text, search.between(copied, search.size()));
}

Value match(Machine& machine, Value self, Arguments in) {
  const Value regex = as_regex(machine, in[0]);
  Search search(machine, self, regex);
  if (!search.find(0)) return Value::null();
  if (!is_global(regex)) return search.as_match();
  const Value matches = new_array(machine.arena);
  do {
    matches.as_array().push(machine.arena, search.group(0));
  } while (search.find(search.resume()));
  return matches;
}

Value position(Machine& machine, Value self, Arguments in) {
  Search search(machine, self, as_regex(machine, in[0]));
  return search.find(0) ? Value::number(unit_offset(self, search.begin())) : Value::number(-1);
}

template <bool OnlyTests>
Value execute(Machine& machine, Value self, Arguments in) {
  const Value subject = to_string(machine.arena, in[0]);
  Search search(machine, subject, self);
  require(!is_global(self) || !machine.is_given(self));
  std::size_t& last_index = self.as_regex().last_index;
  const bool found =
      (last_index == 0 || last_index <= length_of(subject)) && search.find(byte_offset(subject, last_index));
  if (is_global(self)) last_index = found ? unit_offset(subject, search.end()) : 0;
  if (OnlyTests) return Value::boolean(found);
  return found ? search.as_match() : Value::null();
}

constexpr Builtin of_strings[] = {{"split", split},
                                  {"replace", replace<false>},
                                  {"replaceAll", replace<true>},
                                  {"match", match},
                                  {"search", position}};
constexpr Builtin methods[] = {{"test", execute<true>}, {"exec", execute<false>}};
constexpr Builtin functions[] = {{"RegExp", construct}, {"new RegExp", construct}};

}  // namespace

Value all_matches(Machine& machine, Value text, Value regex) {
  require(text.is(Tag::String) && is_global(regex));
  const Value matches = new_array(machine.arena);
  Search search(machine, text, regex);
  for (std::size_t from = 0; search.find(from); from = search.resume())
    matches.as_array().push(machine.arena, search.as_match());
  return matches;
}

Builtins pattern_methods() { return of_strings; }
Builtins regex_methods() { return methods; }
Builtins regex_functions() { return functions; }

}  // namespace docfold::mr::compiler
