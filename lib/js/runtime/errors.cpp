// Errors on their way into and out of JavaScript.
#include <fmt/format.h>

#include "lib/base/text.h"
#include "lib/js/runtime/interpreter.h"

namespace docfold::js {
namespace {

constexpr char our_code_key[] = DUK_HIDDEN_SYMBOL("code");
constexpr char placed_key[] = DUK_HIDDEN_SYMBOL("placed");
constexpr duk_int_t deepest_frame = 20;

/// The user's frames on the call stack, innermost first.
std::vector<SourcePlace> call_stack(Interpreter& interpreter) {
  duk_context* context = interpreter.context();
  std::vector<SourcePlace> places;
  const duk_idx_t top = duk_get_top(context);
  for (duk_int_t level = 1; level <= deepest_frame; ++level) {
    duk_inspect_callstack_entry(context, -level);
    if (duk_is_object(context, -1) == 0) break;
    duk_get_prop_literal(context, top, "lineNumber");
    duk_get_prop_literal(context, top, "function");
    const SourcePlace place = interpreter.place_of(-1, duk_get_uint(context, -2));
    if (place.script != nullptr) places.push_back(place);
    duk_set_top(context, top);
  }
  duk_set_top(context, top);
  return places;
}

Location location_of(const SourcePlace& place) { return locate(place.script->lowered.source, place.origin.position); }

/// Rewords Duktape's summary of a value: `'z'`, `3`, `[object Array]`.
std::string describe_summary(std::string_view summary) {
  if (summary.starts_with('\'')) return fmt::format("the string \"{}\"", summary.substr(1, summary.size() - 2));
  if (summary.starts_with("[object ")) return summary == "[object Array]" ? "an array" : "an object";
  return std::string(summary.starts_with('-') || is_digit(summary[0]) ? "the number " : "") += summary;
}

/// Duktape names values, where people look for their own expressions.
std::string reword(const std::string& message, const SourcePlace& place) {
  const std::string callee = abbreviate(place.script->lowered.text(place.origin.subject), 80);
  const std::string object = abbreviate(place.script->lowered.text(place.origin.object), 80);
  if (message.starts_with("identifier '") && message.ends_with("' undefined")) {
    return message.substr(12, message.size() - 23) + " is not defined";
  }
  if (!callee.empty() && message.contains(" not callable")) {
    const std::size_t of = message.find("' of ");
    if (object.empty() || of == std::string::npos) return callee + " is not a function";
    return fmt::format("{} is not a function ({} is {})", callee, object,
                       describe_summary(std::string_view(message).substr(of + 5, message.size() - of - 6)));
  }
  const bool of_nothing = message.ends_with(" of undefined") || message.ends_with(" of null");
  if (!object.empty() && message.starts_with("cannot ") && of_nothing) {
    return fmt::format("{} ({} is {})", message, object, message.substr(message.rfind(' ') + 1));
  }
  return message;
}

/// Gives the error on top of the stack its place.
void annotate(duk_context* context, const std::string& script, Location location) {
  push_text(context, script);
  define_hidden(context, "fileName");
  duk_push_number(context, static_cast<double>(location.line));
  define_hidden(context, "lineNumber");
  duk_push_number(context, static_cast<double>(location.column));
  define_hidden(context, "columnNumber");
  duk_push_true(context);
  duk_put_prop_literal(context, -2, placed_key);
}

std::string text_property(duk_context* context, const char* name) {
  duk_get_prop_string(context, -1, name);
  std::string text = duk_is_string(context, -1) != 0 ? text_at(context, -1) : "";
  duk_pop(context);
  return text;
}

duk_uint_t count_property(duk_context* context, const char* name) {
  duk_get_prop_string(context, -1, name);
  const duk_uint_t count = duk_get_uint(context, -1);
  duk_pop(context);
  return count;
}

duk_ret_t on_error_created(duk_context* context) {
  const std::vector<SourcePlace> places =
      duk_is_error(context, 0) != 0 ? call_stack(Interpreter::of(context)) : std::vector<SourcePlace>();
  if (places.empty()) return 1;
  std::string message = text_property(context, "message");
  if (duk_get_error_code(context, 0) != DUK_ERR_ERROR) message = reword(message, places.front());
  push_text(context, message);
  define_hidden(context, "message");
  std::string stack = text_property(context, "name") + ": " + message;
  for (const SourcePlace& place : places) {
    stack += fmt::format("\n    at {}:{}:{}", place.script->name, location_of(place).line, location_of(place).column);
  }
  push_text(context, stack);
  define_hidden(context, "stack");
  annotate(context, places.front().script->name, location_of(places.front()));
  return 1;
}

duk_ret_t on_throw(duk_context* context) {
  if (duk_is_object(context, 0) != 0 && duk_has_prop_literal(context, 0, placed_key) != 0) return 1;
  Interpreter& interpreter = Interpreter::of(context);
  const std::vector<SourcePlace> places = call_stack(interpreter);
  interpreter.last_throw = places.empty() ? SourcePlace() : places.front();
  return 1;
}

}  // namespace

void install_error_hooks(Interpreter& interpreter) {
  duk_context* context = interpreter.context();
  duk_get_global_literal(context, "Duktape");
  define_native<on_error_created>(context, "errCreate", 1);
  define_native<on_throw>(context, "errThrow", 1);
  duk_push_global_object(context);
  duk_del_prop_literal(context, -1, "Duktape");
}

void push_error(duk_context* context, const Error& error) {
  duk_push_error_object(context, DUK_ERR_ERROR, "%s", "");
  push_text(context, error.what());
  define_hidden(context, "message");
  for (const char* key : {"code", our_code_key}) {
    duk_push_int(context, static_cast<duk_int_t>(error.code()));
    duk_put_prop_string(context, -2, key);
  }
  const auto* from_script = dynamic_cast<const ScriptError*>(&error);
  if (from_script != nullptr && from_script->location())
    annotate(context, from_script->script(), *from_script->location());
}

ScriptError to_script_error(Interpreter& interpreter) {
  struct Facts {
    std::string message = "an error that cannot be printed";
    duk_uint_t code = 0;
    std::string script = {};
    std::optional<Location> location = {};
  } facts;
  if (const SourcePlace place = std::exchange(interpreter.last_throw, {}); place.script != nullptr) {
    facts.script = place.script->name;
    facts.location = location_of(place);
  }
  // Reading a thrown value can run more of the script, and throw again.
  const auto read = [](duk_context* context, void* data) -> duk_ret_t {
    Facts& found = *static_cast<Facts*>(data);
    const bool is_error = duk_is_error(context, -1) != 0;
    if (is_error && duk_has_prop_literal(context, -1, placed_key) != 0) {
      found.script = text_property(context, "fileName");
      found.location = {count_property(context, "lineNumber"), count_property(context, "columnNumber")};
    }
    found.code = is_error ? count_property(context, our_code_key) : 0;
    if (!is_error && duk_is_object(context, -1) != 0) {
      duk_get_global_literal(context, "tojsononeline");
      duk_swap_top(context, -2);
      duk_call(context, 1);
    }
    const bool plain = is_error && (found.code != 0 || text_property(context, "name") == "TypeError");
    found.message = plain ? text_property(context, "message") : text_at(context, -1);
    return 0;
  };
  duk_dup_top(interpreter.context());
  duk_safe_call(interpreter.context(), read, &facts, 1, 0);
  const ErrorCode code = facts.code != 0 ? static_cast<ErrorCode>(facts.code) : ErrorCode::JSInterpreterFailure;
  return {code, facts.message, facts.script, facts.location};
}

}  // namespace docfold::js
