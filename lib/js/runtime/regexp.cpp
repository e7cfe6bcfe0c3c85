// RegExp, and the methods of strings that search, on lib/js/standard/regex.
//
// Duktape still makes the objects, for literals and in its constructor, but calls `compile_regexp` for their bytecode,
// which is then only their text, as "flags/pattern". Every builtin that would read it is replaced here.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "lib/base/text.h"
#include "lib/js/runtime/interpreter.h"

#include "lib/js/standard/regex/search.h"

namespace docfold::js {
namespace {

using regex::Pattern;
using regex::Search;

constexpr std::size_t most_patterns = 256;
/// Starts the text of a literal in our own scripts.
constexpr char library_mark = '!';
constexpr char last_subject_key[] = "last subject";

struct RegExpText {
  std::string_view flags;
  std::string_view pattern;
  bool in_library;

  explicit RegExpText(std::string_view text) : in_library(text.starts_with(library_mark)) {
    if (in_library) text.remove_prefix(1);
    flags = text.substr(0, text.find('/'));
    pattern = text.substr(flags.size() + 1);
  }
};

[[noreturn]] void throw_in_script(duk_context* context, duk_errcode_t kind, const char* message) {
  duk_push_error_object(context, kind, "%s", split_surrogates(message).c_str());
  duk_throw_raw(context);
  std::unreachable();
}

std::shared_ptr<const Pattern> parsed(duk_context* context, std::string_view pattern, std::string_view flags) {
  try {
    return std::make_shared<Pattern>(pattern, flags);
  } catch (const Error& error) {
    throw_in_script(context, DUK_ERR_SYNTAX_ERROR, error.what());
  }
}

std::shared_ptr<const Pattern> pattern_for(duk_context* context, std::string_view text) {
  auto& patterns = Interpreter::of(context).regexps.patterns;
  if (const auto found = patterns.find(text); found != patterns.end()) return found->second;
  if (patterns.size() == most_patterns) patterns.clear();
  const RegExpText parts(text);
  return patterns.emplace(text, parsed(context, parts.pattern, parts.flags)).first->second;
}

bool is_regexp(duk_context* context, duk_idx_t index) {
  return duk_is_object(context, index) != 0 && class_of(context, index) == ObjectClass::RegExp;
}

void push_group(duk_context* context, Search::Group group) {
  if (group) {
    push_text(context, *group);
  } else {
    duk_push_undefined(context);
  }
}

/// Pops a value into a property of the heap's stash, which keeps it alive.
void stash(duk_context* context, const char* key) {
  duk_push_heap_stash(context);
  duk_swap_top(context, -2);
  duk_put_prop_string(context, -2, key);
  duk_pop(context);
}

/// The string at `index`. One that the cache of subjects is going to keep is held at its address.
regex::Text subject_at(duk_context* context, duk_idx_t index) {
  const std::string_view bytes = raw_text(context, index);
  const regex::Text text{bytes, duk_get_length(context, index) == bytes.size()};
  if (const std::optional<std::size_t> place = regex::SubjectCache::place_for(text)) {
    duk_dup(context, index);
    stash(context, fmt::format("subject {}", *place).c_str());
  }
  return text;
}

/// Where the natives below keep their values on the stack.
enum Slot : duk_idx_t { Wanted, Extra, Subject };

/// One search for what is in `Wanted`, a RegExp or else plain text, in the string in `Subject`.
class RegExpCall {
 public:
  explicit RegExpCall(duk_context* context) : context_(context), interpreter_(Interpreter::of(context)) {
    if (!is_regexp(context, Wanted)) {
      const std::string_view needle = raw_text(context, Wanted);
      search_.emplace(needle, subject_at(context, Subject), interpreter_.regexps.subjects);
      return;
    }
    const std::string_view text = regexp_bytecode(context, Wanted);
    pattern_ = pattern_for(context, text);
    sets_statics_ = !text.starts_with(library_mark);
    search_.emplace(*pattern_, subject_at(context, Subject), interpreter_.regexps.subjects,
                    interpreter_.options.interrupt);
  }

  Search& search() { return *search_; }
  bool is_global() const { return pattern_ && pattern_->flags().global; }

  /// As `exec`, which may read and write `lastIndex`.
  bool execute() {
    if (!pattern_) return search_->find(0);
    if (!is_global() && !pattern_->flags().sticky) return noted(search_->find(0));
    duk_get_prop_literal(context_, Wanted, "lastIndex");
    std::size_t last_index = regex::to_last_index(duk_to_number(context_, -1));
    duk_pop(context_);
    const bool found = search_->execute(last_index);
    set_last_index(last_index);
    return noted(found);
  }

  /// Finds the first match of `match` or `replace`.
  bool start() {
    if (!is_global()) return execute();
    set_last_index(0);
    return search_->find(0);
  }

  /// Makes the last match so far the one that `RegExp.$1` tells of.
  void note_match() {
    if (!sets_statics_ || !search_->has_matched()) return;
    duk_dup(context_, Subject);
    stash(context_, last_subject_key);
    interpreter_.regexps.last_pattern = pattern_;
    interpreter_.regexps.last_offset = search_->begin();
  }

  bool noted(bool found) {
    if (found) note_match();
    return found;
  }

  /// Pushes the result of `exec`.
  void push_match() {
    duk_push_array(context_);
    for (duk_uarridx_t number = 0; number <= search_->groups(); ++number) {
      push_group(context_, search_->group(number));
      duk_put_prop_index(context_, -2, number);
    }
    duk_push_number(context_, static_cast<double>(search_->index()));
    duk_put_prop_literal(context_, -2, "index");
    duk_dup(context_, Subject);
    duk_put_prop_literal(context_, -2, "input");
    if (has_names()) {
      push_named_groups();
    } else {
      duk_push_undefined(context_);
    }
    duk_put_prop_literal(context_, -2, "groups");
  }

  /// Appends what the function in `Extra` makes of this match.
  void call_replacer(std::string& out) {
    duk_require_stack(context_, static_cast<duk_idx_t>(search_->groups()) + 8);
    const duk_idx_t first_argument = duk_get_top(context_) + 1;
    duk_dup(context_, Extra);
    for (std::size_t number = 0; number <= search_->groups(); ++number) push_group(context_, search_->group(number));
    duk_push_number(context_, static_cast<double>(search_->index()));
    duk_dup(context_, Subject);
    if (has_names()) push_named_groups();
    duk_call(context_, duk_get_top(context_) - first_argument);
    out += raw_text(context_, -1);
    duk_pop(context_);
  }

 private:
  bool has_names() const { return pattern_ && !pattern_->names().empty(); }

  void push_named_groups() {
    duk_push_bare_object(context_);
    for (const regex::GroupName& named : pattern_->names()) {
      push_text(context_, named.name);
      push_group(context_, search_->group(named.group));
      duk_put_prop(context_, -3);
    }
  }

  void set_last_index(std::size_t index) {
    duk_push_number(context_, static_cast<double>(index));
    duk_put_prop_literal(context_, Wanted, "lastIndex");
  }

  duk_context* context_;
  Interpreter& interpreter_;
  std::shared_ptr<const Pattern> pattern_;
  bool sets_statics_ = false;
  std::optional<Search> search_;
};

// The methods of RegExp.

void push_this_regexp(duk_context* context) {
  duk_push_this(context);
  if (!is_regexp(context, -1)) throw_in_script(context, DUK_ERR_TYPE_ERROR, "this is not a RegExp");
}

template <bool OnlyTests>
duk_ret_t execute(duk_context* context) {
  duk_to_string(context, 0);
  duk_set_top(context, Subject);
  push_this_regexp(context);
  duk_swap(context, Wanted, Subject);
  RegExpCall matcher(context);
  const bool found = matcher.execute();
  if (OnlyTests) {
    duk_push_boolean(context, static_cast<duk_bool_t>(found));
  } else if (found) {
    matcher.push_match();
  } else {
    duk_push_null(context);
  }
  return 1;
}

/// The letters of a RegExp's flags. RegExp.prototype has none.
std::optional<std::string_view> own_flags(duk_context* context) {
  duk_push_this(context);
  if (!is_regexp(context, -1)) return std::nullopt;
  return RegExpText(regexp_bytecode(context, -1)).flags;
}

duk_ret_t get_flags(duk_context* context) {
  std::string letters(own_flags(context).value_or(""));
  std::ranges::sort(letters);
  push_text(context, letters);
  return 1;
}

duk_ret_t get_flag(duk_context* context) {
  const std::optional<std::string_view> letters = own_flags(context);
  if (!letters) return 0;
  const char letter = regex::flag_names[current_variant(context)].letter;
  duk_push_boolean(context, static_cast<duk_bool_t>(letters->contains(letter)));
  return 1;
}

// The methods of String.

void push_this_string(duk_context* context) {
  duk_set_top(context, Subject);
  duk_push_this(context);
  duk_require_object_coercible(context, Subject);
  duk_to_string(context, Subject);
}

void make_wanted_a_regexp(duk_context* context) {
  if (is_regexp(context, Wanted)) return;
  duk_push_heapptr(context, Interpreter::of(context).regex_constructor);
  duk_dup(context, Wanted);
  duk_new(context, 1);
  duk_replace(context, Wanted);
}

duk_ret_t match(duk_context* context) {
  push_this_string(context);
  make_wanted_a_regexp(context);
  RegExpCall matcher(context);
  if (!matcher.start()) {
    duk_push_null(context);
  } else if (!matcher.is_global()) {
    matcher.push_match();
  } else {
    duk_push_array(context);
    duk_uarridx_t count = 0;
    do {
      push_group(context, matcher.search().group(0));
      duk_put_prop_index(context, -2, count++);
    } while (matcher.search().find_next());
    matcher.note_match();
  }
  return 1;
}

duk_ret_t position(duk_context* context) {
  push_this_string(context);
  make_wanted_a_regexp(context);
  RegExpCall matcher(context);
  const bool found = matcher.noted(matcher.search().find(0));
  duk_push_number(context, found ? static_cast<double>(matcher.search().index()) : -1);
  return 1;
}

duk_ret_t split(duk_context* context) {
  push_this_string(context);
  const bool has_limit = duk_is_undefined(context, Extra) == 0;
  const std::size_t limit = has_limit ? duk_to_uint32(context, Extra) : UINT32_MAX;
  duk_push_array(context);
  duk_uarridx_t count = 0;
  const auto add = [&](Search::Group item) {
    push_group(context, item);
    duk_put_prop_index(context, -2, count++);
  };
  if (duk_is_undefined(context, Wanted) != 0) {
    if (limit > 0) add(raw_text(context, Subject));
    return 1;
  }
  RegExpCall matcher(context);
  matcher.search().split(limit, add);
  matcher.note_match();
  return 1;
}

template <bool All>
duk_ret_t replace(duk_context* context) {
  push_this_string(context);
  // A conversion can run a script, which must be over before the search starts.
  if (!is_regexp(context, Wanted)) duk_to_string(context, Wanted);
  const bool calls = duk_is_callable(context, Extra) != 0;
  const std::string_view replacement = calls ? "" : raw_text(context, Extra);
  RegExpCall matcher(context);
  Search& search = matcher.search();
  if (All && search.pattern() != nullptr && !matcher.is_global())
    throw_in_script(context, DUK_ERR_TYPE_ERROR, "replaceAll needs a regular expression with the g flag");
  if (!matcher.start()) return 1;
  if (calls && matcher.is_global()) {
    // Every match comes before the first call, so that is what the function finds in `RegExp.$1`.
    const std::size_t first = search.begin();
    while (search.find_next()) continue;
    matcher.note_match();
    search.find(first);
  }
  const auto append = [&](std::string& out) {
    if (calls) {
      matcher.call_replacer(out);
    } else {
      search.substitute(replacement, out);
    }
  };
  push_text(context, search.replace(All || matcher.is_global(), append));
  if (matcher.is_global()) matcher.note_match();
  return 1;
}

// `RegExp.$1` and its kin.

struct Static {
  std::string_view name;
  std::string_view short_name;
  Search::Group (*read)(const Search& search);
};

template <std::size_t Number>
Search::Group numbered(const Search& search) {
  return search.group(Number);
}

constexpr Static statics[] = {
    {"input", "$_", [](const Search& search) -> Search::Group { return search.subject().bytes(); }},
    {"lastMatch", "$&", numbered<0>},
    {"lastParen", "$+", [](const Search& search) { return search.groups() > 0 ? search.group(search.groups()) : ""; }},
    {"leftContext", "$`", [](const Search& search) -> Search::Group { return search.before(); }},
    {"rightContext", "$'", [](const Search& search) -> Search::Group { return search.after(); }},
    {"$1", "", numbered<1>},
    {"$2", "", numbered<2>},
    {"$3", "", numbered<3>},
    {"$4", "", numbered<4>},
    {"$5", "", numbered<5>},
    {"$6", "", numbered<6>},
    {"$7", "", numbered<7>},
    {"$8", "", numbered<8>},
    {"$9", "", numbered<9>},
};

/// Few scripts read these, so a match saves only its place, and is made again here.
duk_ret_t get_static(duk_context* context) {
  Interpreter& interpreter = Interpreter::of(context);
  const std::shared_ptr<const Pattern> pattern = interpreter.regexps.last_pattern;
  if (!pattern) {
    duk_push_literal(context, "");
    return 1;
  }
  duk_push_heap_stash(context);
  duk_get_prop_string(context, -1, last_subject_key);
  Search search(*pattern, subject_at(context, duk_get_top_index(context)), interpreter.regexps.subjects,
                interpreter.options.interrupt);
  search.find(interpreter.regexps.last_offset);
  push_text(context, statics[current_variant(context)].read(search).value_or(""));
  return 1;
}

}  // namespace

void compile_regexp(duk_context* context) {
  const std::string_view pattern = raw_text(context, -2);
  const std::string_view flags = raw_text(context, -1);
  if (!std::ranges::all_of(flags, is_letter)) parsed(context, pattern, flags);  // it throws
  std::string text = fmt::format("{}/{}", flags, pattern);
  if (Interpreter::of(context).regexps.compiling_library) {
    text.insert(0, 1, library_mark);
  } else {
    pattern_for(context, text);
  }
  const std::string source = regex::escape_source(pattern);
  duk_pop_2(context);
  push_text(context, source);
  push_text(context, text);
}

void push_regexp(duk_context* context, bson::ValueView stored) {
  const std::string_view pattern = stored.regex_pattern();
  std::string flags(stored.regex_options());
  std::erase_if(flags, std::not_fn(is_letter));
  // Python marks every pattern with `u`, under which JavaScript has a stricter syntax than PCRE2.
  if (flags.contains('u')) {
    try {
      regex::parse(pattern, "u");
    } catch (const Error&) {
      std::erase(flags, 'u');
    }
  }
  push_text(context, regex::escape_source(pattern));
  push_text(context, fmt::format("{}/{}", flags, pattern));
  make_regexp(context);
  wrap(context, stored);
}

void install_regexps(Interpreter& interpreter) {
  duk_context* context = interpreter.context();
  duk_get_global_literal(context, "RegExp");
  for (std::size_t i = 0; i < std::size(statics); ++i) {
    define_getter<get_static>(context, statics[i].name, i);
    if (!statics[i].short_name.empty()) define_getter<get_static>(context, statics[i].short_name, i);
  }

  push_prototype(context, "RegExp");
  define_native<execute<false>>(context, "exec", 1);
  define_native<execute<true>>(context, "test", 1);
  define_getter<get_flags>(context, "flags");
  for (std::size_t i = 0; i < std::size(regex::flag_names); ++i)
    define_getter<get_flag>(context, regex::flag_names[i].property, i);

  push_prototype(context, "String");
  define_native<match>(context, "match", 1);
  define_native<position>(context, "search", 1);
  define_native<split>(context, "split", 2);
  define_native<replace<false>>(context, "replace", 2);
  define_native<replace<true>>(context, "replaceAll", 2);
}

}  // namespace docfold::js
