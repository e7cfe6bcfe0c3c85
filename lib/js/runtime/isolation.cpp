#include "lib/js/runtime/isolation.h"

#include <algorithm>
#include <chrono>

#include "lib/js/runtime/interpreter.h"

namespace docfold::js {
namespace {

std::string in_duktape_encoding(duk_context* context, std::string_view utf8) {
  push_text(context, utf8);
  std::string encoded(raw_text(context, -1));
  duk_pop(context);
  return encoded;
}

void* retain_function(duk_context* context, duk_c_function native, std::size_t variant) {
  duk_push_c_function(context, native, 1);
  duk_set_magic(context, -1, static_cast<duk_int_t>(variant));
  return Interpreter::of(context).retain();
}

/// `what` makes the same call give another result another time.
void note_variation(duk_context* context, std::string_view what) {
  Interpreter& interpreter = Interpreter::of(context);
  if (interpreter.isolation && interpreter.options.repeatable) interpreter.isolation->note_breach(std::string(what));
}

}  // namespace

Isolation::Isolation(duk_context* context, const IsolationRules& rules) {
  for (const std::string& name : rules.carried) writable_.push_back(in_duktape_encoding(context, name));
  for (const std::string& name : rules.scratch) {
    writable_.push_back(in_duktape_encoding(context, name));
    const std::size_t position = scratch_.size();
    scratch_.push_back({writable_.back(), retain_function(context, get_scratch, position),
                        retain_function(context, set_scratch, position)});
  }
  mark_objects_as_shared(context);
}

void Isolation::start_call(duk_context* context) {
  for (Scratch& variable : scratch_) {
    if (!std::exchange(variable.is_assigned, false)) continue;
    duk_push_global_object(context);
    duk_push_lstring(context, variable.name.data(), variable.name.size());
    duk_push_heapptr(context, variable.getter);
    duk_push_heapptr(context, variable.setter);
    duk_def_prop(context, -4, DUK_DEFPROP_HAVE_GETTER | DUK_DEFPROP_HAVE_SETTER | DUK_DEFPROP_SET_CONFIGURABLE);
    duk_pop(context);
  }
}

duk_ret_t Isolation::get_scratch(duk_context* context) {
  Isolation& self = *Interpreter::of(context).isolation;
  self.note_breach("it may carry " + self.scratch_[current_variant(context)].name + " from one call to the next");
  return 0;
}

duk_ret_t Isolation::set_scratch(duk_context* context) {
  Scratch& variable = Interpreter::of(context).isolation->scratch_[current_variant(context)];
  variable.is_assigned = true;
  duk_push_global_object(context);
  duk_push_lstring(context, variable.name.data(), variable.name.size());
  duk_dup(context, 0);
  duk_def_prop(context, -3, DUK_DEFPROP_HAVE_VALUE | DUK_DEFPROP_SET_WEC);
  return 0;
}

void Isolation::note_write(std::string_view global) {
  if (global.empty()) return note_breach("it changes an object that outlives the call");
  if (!std::ranges::contains(writable_, global)) note_breach("it sets the global " + std::string(global));
}

void Isolation::note_breach(std::string reason) {
  if (breach_.empty()) breach_ = std::move(reason);
}

void note_shared_write(duk_context* context, std::string_view global) {
  // Objects are marked just before the interpreter is given its Isolation, and nothing runs in between.
  Interpreter::of(context).isolation->note_write(global);
}

void note_chance(duk_context* context) { note_variation(context, "it uses Math.random"); }

double read_clock(duk_context* context) {
  note_variation(context, "it reads the clock");
  return std::chrono::duration<double, std::milli>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace docfold::js
