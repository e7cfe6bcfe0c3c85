#include "mr/runtime/machine.h"

#include <algorithm>

#include "lib/base/parallel.h"
#include "lib/js/standard/regex/pattern.h"

namespace docfold::mr::runtime {
namespace {

/// Well within Duktape's limits, so that whatever recurses too deeply fails there, on both tiers.
constexpr int deepest_call = 200;
constexpr std::size_t slots_on_stack = 16;

constexpr std::size_t most_patterns = 1024;

}  // namespace

Machine::Machine(const Executable& program, Interrupt interrupt)
    : arena(arena_limit),
      program_(program),
      interrupt_(std::move(interrupt)),
      root_frame_(program.functions[0].frame_size) {
  for (const CompiledFunction& function : program.functions) functions_.push_back(&function);
  for (const bson::ValueView global : program.globals) {
    if (!global) scratch_globals_.push_back(globals.size());
    globals.push_back(load_constant(global));
  }
}

/// Unpacks all of it now, because nothing in it may point into a call's arena.
JsValue Machine::load_constant(bson::ValueView value) {
  const auto function =
      std::ranges::find(program_.functions_in_globals, value.data(), &std::pair<const char*, std::size_t>::first);
  const bool is_code = value.is(bson::Type::Code) || value.is(bson::Type::CodeWithScope);
  if (is_code) return JsValue::function(function->second, nullptr);
  if (value.is(bson::Type::Regex)) return load_regex(value);
  if (value.is(bson::Type::Array)) {
    const JsValue array = new_array(constants_);
    for (const bson::Element& item : value.as_document()) array.as_array().push(constants_, load_constant(item.value));
    array.as_array().relocate(constants_);
    array.as_array().freeze();
    return array;
  }
  if (!value.is(bson::Type::Document)) return frozen(constants_, from_bson(constants_, value));
  const JsValue object = new_object(constants_);
  for (const bson::Element& field : value.as_document()) {
    const JsValue loaded = load_constant(field.value);
    object.as_object().slot(constants_, field.name) = loaded;
  }
  object.as_object().properties(constants_);
  object.as_object().freeze();
  return object;
}

/// One that JavaScript cannot match with stays BSON, so that using it bails.
JsValue Machine::load_regex(bson::ValueView regex) {
  if (patterns_.size() >= most_patterns) return JsValue::bson(regex);
  try {
    return JsValue::regex(constants_.make<RegExp>(&pattern(regex.regex_pattern(), regex.regex_options()), 0U, true));
  } catch (const Error&) {
    return JsValue::bson(regex);
  }
}

JsValue Machine::call_root(Arguments arguments) {
  start_call();
  std::ranges::fill(root_frame_, JsValue());
  return run(*functions_[0], root_frame_.data(), {}, arguments);
}

void Machine::call_map(bson::View document) {
  start_call();
  const CompiledFunction& map = *functions_[0];
  if (!program_.fields) {
    const JsValue whole = JsValue::object(arena.make<Object>(document));
    run(map, root_frame_.data(), whole, {{&whole, 1}});
    return;
  }
  const std::vector<std::string>& names = *program_.fields;
  JsValue* fields = root_frame_.data() + map.end_slot;
  std::fill_n(fields, names.size(), JsValue());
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

void Machine::read_from(const ColumnValues& documents) {
  documents_ = &documents;
  field_columns_.clear();
  path_columns_.clear();
  if (!program_.fields) return;
  for (const std::string& name : *program_.fields) field_columns_.push_back(documents.field(name));
  for (const InnerPath& path : program_.paths) {
    const ColumnValues* column = field_columns_[path.field];
    for (const std::string& name : path.names) column = column != nullptr ? column->field(name) : nullptr;
    path_columns_.push_back(column);
  }
}

Frame Machine::start_batch() {
  reset();
  start_call();
  std::ranges::fill(root_frame_, JsValue::of(Tag::Unset));
  return root_frame_.data();
}

void Machine::call_map(std::size_t row) {
  start_call();
  row_ = row;
  const CompiledFunction& map = *functions_[0];
  if (!program_.fields) {
    const JsValue whole = documents_->read(arena, row);
    run(map, root_frame_.data(), whole, {{&whole, 1}});
    return;
  }
  JsValue* fields = root_frame_.data() + map.end_slot;
  const std::size_t count = field_columns_.size();
  for (std::size_t number = 0; number < count; ++number)
    fields[number] = program_.assigns_fields ? read_field(number) : JsValue::of(Tag::Unset);
  run(map, root_frame_.data(), {}, {});
}

void Machine::bind_rarities(const CompiledFunction& function, Frame frame, JsValue self, Arguments arguments) {
  if (function.this_slot) frame[*function.this_slot] = self;
  const Arguments rest = arguments.from(function.parameters);
  if (function.rest_slot) frame[*function.rest_slot] = copy_array(arena, {rest.begin(), rest.end()});
  if (function.arguments_slot)
    frame[*function.arguments_slot] = copy_array(arena, {arguments.begin(), arguments.end()});
}

JsValue Machine::construct(JsValue callee, Arguments arguments) {
  require(callee.is(Tag::Function) && functions_[callee.code()]->native == nullptr &&
          !functions_[callee.code()]->is_arrow);
  const JsValue made = new_object(arena).as_object().with_other_prototype();
  const JsValue returned = call(callee, made, arguments);
  return returned.is_primitive() ? made : returned;
}

js::Heap& Machine::heap_with(std::string_view library) {
  if (!heap_) heap_.emplace(js::HeapOptions{.interrupt = interrupt_}).run_library(library);
  return *heap_;
}

JsValue Machine::call_with_frame(const CompiledFunction& function, Frame environment, JsValue self,
                                 Arguments arguments) {
  if (function.native != nullptr) return function.native(*this, self, arguments);
  ++depth_;
  require(depth_ < deepest_call && (depth_ < 4 || !stack_is_low()));
  tick();
  alignas(JsValue) std::array<char, slots_on_stack * sizeof(JsValue)> local;
  Frame frame = function.frame_escapes || function.frame_size > slots_on_stack
                    ? arena.make_array<JsValue>(function.frame_size)
                    : reinterpret_cast<JsValue*>(local.data());
  frame[0] = JsValue::function(0, environment);
  const JsValue returned = run(function, frame, self, arguments);
  --depth_;
  return returned;
}

JsValue Machine::copy_as_bson(JsValue value) {
  scratch_.clear();
  const bson::Type type = to_bson(arena, value, scratch_);
  return JsValue::bson(bson::ValueView(type, arena.copy(scratch_.view()).data()));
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

}  // namespace docfold::mr::runtime
