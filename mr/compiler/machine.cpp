#include "mr/compiler/machine.h"

#include <algorithm>

#include "lib/base/parallel.h"
#include "lib/js/standard/regex/pattern.h"

namespace docfold::mr::compiler {
namespace {

/// Well within Duktape's limits, so that whatever recurses too deeply fails there, on both tiers.
constexpr int deepest_call = 200;
constexpr std::size_t slots_on_stack = 16;

constexpr std::size_t most_patterns = 1024;

}  // namespace

Machine::Machine(const Program& program, Interrupt interrupt)
    : arena(arena_limit),
      program_(program),
      interrupt_(std::move(interrupt)),
      root_frame_(program.functions[0].frame_size) {
  for (const Function& function : program.functions) functions_.push_back(&function);
  for (const bson::Value global : program.globals) {
    if (!global) scratch_globals_.push_back(globals.size());
    globals.push_back(load_constant(global));
  }
}

/// Unpacks all of it now, because nothing in it may point into a call's arena.
Value Machine::load_constant(bson::Value value) {
  const auto function =
      std::ranges::find(program_.functions_in_globals, value.data(), &std::pair<const char*, std::size_t>::first);
  const bool is_code = value.is(bson::Type::Code) || value.is(bson::Type::CodeWithScope);
  if (is_code) return Value::function(function->second, nullptr);
  if (value.is(bson::Type::Regex)) return load_regex(value);
  if (value.is(bson::Type::Array)) {
    const Value array = new_array(constants_);
    for (const bson::Element& item : value.as_document()) array.as_array().push(constants_, load_constant(item.value));
    array.as_array().relocate(constants_);
    array.as_array().freeze();
    return array;
  }
  if (!value.is(bson::Type::Document)) return from_bson(constants_, value);
  const Value object = new_object(constants_);
  for (const bson::Element& field : value.as_document()) {
    const Value loaded = load_constant(field.value);
    object.as_object().slot(constants_, field.name) = loaded;
  }
  object.as_object().properties(constants_);
  object.as_object().freeze();
  return object;
}

/// One that JavaScript cannot match with stays BSON, so that using it bails.
Value Machine::load_regex(bson::Value regex) {
  if (patterns_.size() >= most_patterns) return Value::bson(regex);
  try {
    return Value::regex(constants_.make<Regex>(&pattern(regex.regex_pattern(), regex.regex_options()), 0U, true));
  } catch (const Error&) {
    return Value::bson(regex);
  }
}

Value Machine::call_root(Arguments arguments) {
  start_call();
  std::ranges::fill(root_frame_, Value());
  return run(*functions_[0], root_frame_.data(), {}, arguments);
}

void Machine::call_map(bson::View document) {
  start_call();
  const Function& map = *functions_[0];
  if (!program_.fields) {
    const Value whole = Value::object(arena.make<Object>(document));
    run(map, root_frame_.data(), whole, {{&whole, 1}});
    return;
  }
  const std::vector<std::string>& names = *program_.fields;
  Value* fields = root_frame_.data() + map.end_slot;
  std::fill_n(fields, names.size(), Value());
  std::size_t missing = names.size();
  for (auto field = document.begin(); missing > 0 && field != document.end(); ++field) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (!same_bytes(names[i], field->name)) continue;
      fields[i] = from_bson(arena, field->value);
      --missing;
      break;
    }
  }
  run(map, root_frame_.data(), {}, {});
}

void Machine::bind_rarities(const Function& function, Frame frame, Value self, Arguments arguments) {
  if (function.this_slot) frame[*function.this_slot] = self;
  const Arguments rest = arguments.from(function.parameters);
  if (function.rest_slot) frame[*function.rest_slot] = copy_array(arena, {rest.begin(), rest.end()});
  if (function.arguments_slot)
    frame[*function.arguments_slot] = copy_array(arena, {arguments.begin(), arguments.end()});
}

Value Machine::construct(Value callee, Arguments arguments) {
  require(callee.is(Tag::Function) && functions_[callee.code()]->native == nullptr &&
          !functions_[callee.code()]->is_arrow);
  const Value made = new_object(arena).as_object().with_other_prototype();
  const Value returned = call(callee, made, arguments);
  return returned.is_primitive() ? made : returned;
}

js::Heap& Machine::heap_with(std::string_view library) {
  if (!heap_) heap_.emplace(js::HeapOptions{.interrupt = interrupt_}).run_library(library);
  return *heap_;
}

Value Machine::call_with_frame(const Function& function, Frame environment, Value self, Arguments arguments) {
  if (function.native != nullptr) return function.native(*this, self, arguments);
  require(folder == nullptr && ++depth_ < deepest_call && (depth_ < 4 || !stack_is_low()));
  tick();
  alignas(Value) std::array<char, slots_on_stack * sizeof(Value)> local;
  Frame frame = function.frame_escapes || function.frame_size > slots_on_stack
                    ? arena.make_array<Value>(function.frame_size)
                    : reinterpret_cast<Value*>(local.data());
  frame[0] = Value::function(0, environment);
  const Value returned = run(function, frame, self, arguments);
  --depth_;
  return returned;
}

Value Machine::copy_as_bson(Value value) {
  scratch_.clear();
  const bson::Type type = to_bson(arena, value, scratch_);
  return Value::bson(bson::Value(type, arena.copy(scratch_.view()).data()));
}

const js::regex::Pattern& Machine::pattern(std::string_view source, std::string_view flags) {
  std::pair<std::string, std::string> name(source, flags);
  auto found = patterns_.find(name);
  if (found == patterns_.end()) {
    require(patterns_.size() < most_patterns);
    found = patterns_.emplace(std::move(name), std::make_shared<js::regex::Pattern>(source, flags)).first;
  }
  return *found->second;
}

}  // namespace docfold::mr::compiler
