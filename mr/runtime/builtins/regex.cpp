// RegExp, and the methods of strings that search by one or by plain text, on lib/js/standard/regex.
#include "lib/js/standard/number.h"
#include "lib/js/standard/regex/search.h"
#include "mr/runtime/builtins/builtins.h"
#include "mr/runtime/strings.h"

namespace docfold::mr::runtime {
namespace {

using js::regex::Search;

/// One search for a RegExp, or for plain text, in a string.
class StringSearch {
 public:
  StringSearch(Machine& machine, JsValue subject, JsValue wanted)
      : machine_(machine),
        subject_(subject),
        regex_(wanted.is(Tag::Regex) ? &wanted.as_regex() : nullptr),
        search_(make_search(machine, subject, wanted)) {}

  Search& search() { return search_; }
  bool is_global() const { return regex_ != nullptr && regex_->pattern->flags().global; }

  bool execute() {
    if (regex_ == nullptr) return search_.find(0);
    require(!regex_->is_frozen || (!is_global() && !regex_->pattern->flags().sticky));
    return search_.execute(regex_->last_index);
  }

  /// Finds the first match of `match` or `replace`.
  bool start() {
    if (!is_global()) return execute();
    regex_->last_index = 0;
    return search_.find(0);
  }

  /// A string that lasts, made of text that the search has given. It bails on half of a pair.
  JsValue copy(std::string_view text) const {
    if (!search_.subject().is_copy() || !js::has_surrogates(text)) return copy_string(machine_.arena, text);
    const std::string joined = js::join_surrogates(text, js::LoneSurrogates::Keep);
    require(!js::has_surrogates(joined));
    return copy_string(machine_.arena, joined);
  }

  JsValue value_of(Search::Group group) const {
    if (!group) return {};
    return search_.subject().is_copy() ? copy(*group) : part_of(subject_, *group);
  }

  /// The result of `exec`.
  JsValue as_match() const {
    const JsValue list = all_groups();
    list.as_array().mark_as_match(search_.index(), machine_.arena.make<JsValue>(named_groups()));
    return list;
  }

  std::string_view call_replacer(JsValue replacer) const {
    const JsValue arguments = all_groups();
    Array& list = arguments.as_array();
    list.push(machine_.arena, JsValue::number(search_.index()));
    list.push(machine_.arena, subject_);
    if (const JsValue named = named_groups(); named.is(Tag::Object)) list.push(machine_.arena, named);
    return to_text(machine_.arena, machine_.call(replacer, {}, items_of(machine_, arguments)));
  }

 private:
  static Search make_search(Machine& machine, JsValue subject, JsValue wanted) {
    const js::regex::Text text{subject.as_string(), subject.has(JsValue::Ascii)};
    if (wanted.is(Tag::Regex))
      return {*wanted.as_regex().pattern, text, machine.arena.long_subjects, machine.interrupt()};
    return {to_text(machine.arena, wanted), text, machine.arena.long_subjects};
  }

  JsValue all_groups() const {
    const JsValue list = new_array(machine_.arena);
    for (std::size_t number = 0; number <= search_.groups(); ++number)
      list.as_array().push(machine_.arena, value_of(search_.group(number)));
    return list;
  }

  JsValue named_groups() const {
    if (regex_ == nullptr || regex_->pattern->names().empty()) return {};
    const JsValue groups = new_object(machine_.arena).as_object().with_other_prototype();
    for (const js::regex::GroupName& named : regex_->pattern->names())
      set(machine_.arena, groups, std::string_view(named.name), value_of(search_.group(named.group)));
    return groups;
  }

  Machine& machine_;
  JsValue subject_;
  RegExp* regex_;
  Search search_;
};

/// Leaves it to Duktape to report a pattern that is bad or refused.
template <Native Call>
JsValue or_bail(Machine& machine, JsValue self, Arguments in) {
  try {
    return Call(machine, self, in);
  } catch (const Error&) {
    machine.interrupt().check();
    bail();
  }
}

JsValue construct(Machine& machine, JsValue /*self*/, Arguments in) {
  require(in[0].is(Tag::String));
  const std::string_view flags = in[1].is(Tag::Undefined) ? "" : to_text(machine.arena, in[1]);
  return JsValue::regex(machine.arena.make<RegExp>(&machine.pattern(in[0].as_string(), flags)));
}

JsValue as_regex(Machine& machine, JsValue given) {
  return given.is(Tag::Regex) ? given : construct(machine, {}, {{&given, 1}});
}

JsValue split(Machine& machine, JsValue self, Arguments in) {
  if (in[0].is(Tag::Undefined)) {
    require(in.size() < 2);
    return copy_array(machine.arena, {&self, 1});
  }
  const std::uint32_t limit =
      in[1].is(Tag::Undefined) ? UINT32_MAX : static_cast<std::uint32_t>(js::to_int32(to_number(machine.arena, in[1])));
  const JsValue parts = new_array(machine.arena);
  StringSearch matcher(machine, self, in[0]);
  matcher.search().split(limit,
                         [&](Search::Group item) { parts.as_array().push(machine.arena, matcher.value_of(item)); });
  return parts;
}

template <bool All>
JsValue replace(Machine& machine, JsValue self, Arguments in) {
  const bool calls = in[1].is(Tag::Function);
  const std::string_view replacement = calls ? "" : to_text(machine.arena, in[1]);
  StringSearch matcher(machine, self, in[0]);
  require(!All || !in[0].is(Tag::Regex) || matcher.is_global());
  if (!matcher.start()) return self;
  const auto append = [&](std::string& out) {
    if (calls) {
      out += matcher.call_replacer(in[1]);
    } else {
      matcher.search().substitute(replacement, out);
    }
  };
  return matcher.copy(matcher.search().replace(All || matcher.is_global(), append));
}

JsValue match(Machine& machine, JsValue self, Arguments in) {
  StringSearch matcher(machine, self, as_regex(machine, in[0]));
  if (!matcher.start()) return JsValue::null();
  if (!matcher.is_global()) return matcher.as_match();
  const JsValue matches = new_array(machine.arena);
  do {
    matches.as_array().push(machine.arena, matcher.value_of(matcher.search().group(0)));
  } while (matcher.search().find_next());
  return matches;
}

JsValue match_all(Machine& machine, JsValue self, Arguments in) {
  StringSearch matcher(machine, self, in[0]);
  require(matcher.is_global());
  const JsValue matches = new_array(machine.arena);
  Search& search = matcher.search();
  for (bool found = search.find_from_index(in[0].as_regex().last_index); found; found = search.find_next())
    matches.as_array().push(machine.arena, matcher.as_match());
  return matches;
}

JsValue position(Machine& machine, JsValue self, Arguments in) {
  StringSearch matcher(machine, self, as_regex(machine, in[0]));
  return matcher.search().find(0) ? JsValue::number(matcher.search().index()) : JsValue::number(-1);
}

template <bool OnlyTests>
JsValue execute(Machine& machine, JsValue self, Arguments in) {
  StringSearch matcher(machine, to_string(machine.arena, in[0]), self);
  const bool found = matcher.execute();
  if (OnlyTests) return JsValue::boolean(found);
  return found ? matcher.as_match() : JsValue::null();
}

constexpr Builtin of_strings[] = {{"split", or_bail<split>},
                                  {"replace", or_bail<replace<false>>},
                                  {"replaceAll", or_bail<replace<true>>},
                                  {"match", or_bail<match>},
                                  {"search", or_bail<position>}};
constexpr Builtin methods[] = {{"test", or_bail<execute<true>>}, {"exec", or_bail<execute<false>>}};
constexpr Builtin functions[] = {{"RegExp", or_bail<construct>}, {"new RegExp", or_bail<construct>}};

}  // namespace

JsValue all_matches(Machine& machine, JsValue text, JsValue regex) {
  require(text.is(Tag::String));
  return or_bail<match_all>(machine, text, {{&regex, 1}});
}

Builtins pattern_methods() { return of_strings; }
Builtins regex_methods() { return methods; }
Builtins regex_functions() { return functions; }

}  // namespace docfold::mr::runtime
