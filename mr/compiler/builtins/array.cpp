#include <algorithm>

#include "lib/js/standard/math.h"
#include "lib/js/standard/sort.h"
#include "mr/compiler/builtins/builtins.h"

namespace docfold::mr::compiler {
namespace {

constexpr int deepest_flatten = 64;

/// Calls the callback with each item, its index and the array, until `after` returns false. An array that shrinks or
/// gets holes meanwhile is left to Duktape.
void each(Machine& machine, Value self, Arguments in, bool backward, const auto& after) {
  require(in[0].is(Tag::Function));
  const std::size_t length = items_of(machine, self).size();
  for (std::size_t step = 0; step < length; ++step) {
    const std::span<const Value> items = self.as_array().items(machine.arena);
    require(items.size() >= length);
    const std::size_t index = backward ? length - 1 - step : step;
    const Value item = items[index];
    if (!after(item, index, machine.call_with(in[0], in[1], item, Value::number(index), self))) return;
  }
}

Value for_each(Machine& machine, Value self, Arguments in) {
  each(machine, self, in, false, [](Value, std::size_t, Value) { return true; });
  return {};
}

template <bool Filters>
Value map_or_filter(Machine& machine, Value self, Arguments in) {
  auto* kept = machine.arena.make_array<Value>(items_of(machine, self).size());
  std::size_t count = 0;
  each(machine, self, in, false, [&](Value item, std::size_t, Value result) {
    if (!Filters || is_truthy(result)) kept[count++] = Filters ? item : result;
    return true;
  });
  return Value::array(machine.arena.make<Array>(kept, count));
}

enum class Answer { Item, Index, Some, Every };

template <Answer Wanted, bool Backward = false>
Value search(Machine& machine, Value self, Arguments in) {
  Value found_item;
  double found_index = -1;
  each(machine, self, in, Backward, [&](Value item, std::size_t index, Value result) {
    if (is_truthy(result) == (Wanted == Answer::Every)) return true;
    found_item = item;
    found_index = static_cast<double>(index);
    return false;
  });
  if (Wanted == Answer::Item || Wanted == Answer::Index)
    return Wanted == Answer::Item ? found_item : Value::number(found_index);
  return Value::boolean((found_index >= 0) == (Wanted == Answer::Some));
}

template <bool Backward>
Value reduce(Machine& machine, Value self, Arguments in) {
  const std::size_t length = items_of(machine, self).size();
  require(in[0].is(Tag::Function) && (in.size() > 1 || length > 0));
  Value total = in[1];
  for (std::size_t step = 0; step < length; ++step) {
    const std::span<const Value> items = self.as_array().items(machine.arena);
    require(items.size() >= length);
    const std::size_t index = Backward ? length - 1 - step : step;
    total = step == 0 && in.size() < 2 ? items[index]
                                       : machine.call_with(in[0], {}, total, items[index], Value::number(index), self);
  }
  return total;
}

Value splice_in(Machine& machine, Value self, std::size_t at, std::size_t removed, Arguments inserted) {
  Array& array = self.as_array();
  const std::span<const Value> before = array.items(machine.arena);
  const Value taken = copy_array(machine.arena, before.subspan(at, removed));
  const std::size_t new_size = before.size() - removed + inserted.size();
  array.resize(machine.arena, std::max(before.size(), new_size));
  Value* items = array.writable(machine.arena).data();
  Value* tail = items + at + removed;
  inserted.size() > removed ? std::copy_backward(tail, items + before.size(), items + new_size)
                            : std::copy(tail, items + before.size(), items + at + inserted.size());
  std::ranges::copy(inserted, items + at);
  array.resize(machine.arena, new_size);
  return taken;
}

Value splice(Machine& machine, Value self, Arguments in) {
  require(in.size() > 0);
  const std::size_t size = items_of(machine, self).size();
  const std::size_t at = to_position(machine.arena, in[0], size, 0);
  const auto after = static_cast<double>(size - at);
  const double removed = in.size() == 1 ? after : std::clamp(to_integer(machine.arena, in[1]), 0.0, after);
  return splice_in(machine, self, at, static_cast<std::size_t>(removed), in.from(2));
}

Value pop(Machine& machine, Value self, Arguments /*in*/) {
  const std::span<const Value> items = items_of(machine, self);
  if (items.empty()) return {};
  self.as_array().resize(machine.arena, items.size() - 1);
  return items.back();
}

Value shift(Machine& machine, Value self, Arguments /*in*/) {
  return items_of(machine, self).empty() ? Value() : self.as_array().take_first();
}

Value push(Machine& machine, Value self, Arguments in) {
  for (const Value& item : in) self.as_array().push(machine.arena, item);
  return Value::number(self.as_array().slots(machine.arena).size());
}

Value unshift(Machine& machine, Value self, Arguments in) {
  splice_in(machine, self, 0, 0, in);
  return Value::number(items_of(machine, self).size());
}

Value slice(Machine& machine, Value self, Arguments in) {
  const std::span<const Value> items = items_of(machine, self);
  const std::size_t begin = to_position(machine.arena, in[0], items.size(), 0);
  const std::size_t end = to_position(machine.arena, in[1], items.size(), items.size());
  return copy_array(machine.arena, items.subspan(begin, std::max(begin, end) - begin));
}

Value concat(Machine& machine, Value self, Arguments in) {
  const auto parts = [&](const Value& part) {
    return part.is(Tag::Array) ? items_of(machine, part) : std::span(&part, 1);
  };
  std::size_t extra = 0;
  for (const Value& part : in) extra += parts(part).size();
  Array* joined = self.as_array().continued(machine.arena, extra);
  for (const Value& part : in) joined->append(parts(part));
  return Value::array(joined);
}

Value index_of(Machine& machine, Value self, Arguments in) {
  const std::span<const Value> items = items_of(machine, self);
  machine.tick();
  for (std::size_t index = to_position(machine.arena, in[1], items.size(), 0); index < items.size(); ++index) {
    if (strictly_equal(items[index], in[0])) return Value::number(index);
  }
  return Value::number(-1);
}

Value last_index_of(Machine& machine, Value self, Arguments in) {
  require(in.size() < 2);
  const std::span<const Value> items = items_of(machine, self);
  std::size_t end = items.size();
  while (end > 0 && !strictly_equal(items[end - 1], in[0])) --end;
  return Value::number(static_cast<double>(end) - 1);
}

Value includes(Machine& machine, Value self, Arguments in) {
  require(!in[0].is(Tag::Number) || !std::isnan(in[0].as_number()));
  return Value::boolean(index_of(machine, self, in).as_number() >= 0);
}

Value sort(Machine& machine, Value self, Arguments in) {
  struct Item {
    Value value;
    Value text;
  };
  const bool by_text = in[0].is(Tag::Undefined);
  require(by_text || in[0].is(Tag::Function));
  const std::size_t size = items_of(machine, self).size();
  std::vector<Item> defined;
  defined.reserve(size);
  for (const Value& item : items_of(machine, self)) {
    if (!item.is(Tag::Undefined)) defined.push_back({item, by_text ? to_string(machine.arena, item) : Value()});
  }
  js::merge_sort(std::span(defined), [&](const Item& earlier, const Item& later) {
    if (by_text) return compare_strings(earlier.text, later.text) > 0;
    return to_number(machine.arena, machine.call_with(in[0], {}, earlier.value, later.value)) > 0;
  });
  const std::span<Value> items = self.as_array().writable(machine.arena);
  require(items.size() == size);
  std::fill(std::ranges::transform(defined, items.begin(), &Item::value).out, items.end(), Value());
  return self;
}

Value reverse(Machine& machine, Value self, Arguments /*in*/) {
  items_of(machine, self);
  std::ranges::reverse(self.as_array().writable(machine.arena));
  return self;
}

Value fill(Machine& machine, Value self, Arguments in) {
  const std::span<Value> items = self.as_array().writable(machine.arena);
  const std::size_t end = to_position(machine.arena, in[2], items.size(), items.size());
  for (std::size_t index = to_position(machine.arena, in[1], items.size(), 0); index < end; ++index)
    items[index] = in[0];
  return self;
}

void flatten_into(Machine& machine, Array& out, Value array, double levels, int depth) {
  require(depth < deepest_flatten);
  for (const Value& item : items_of(machine, array)) {
    depth < levels&& item.is(Tag::Array) ? flatten_into(machine, out, item, levels, depth + 1)
                                         : out.push(machine.arena, item);
  }
}

Value flat(Machine& machine, Value self, Arguments in) {
  const Value flattened = new_array(machine.arena);
  flatten_into(machine, flattened.as_array(), self, to_integer(machine.arena, in[0], 1), 0);
  return flattened;
}

Value at(Machine& machine, Value self, Arguments in) {
  const double index = to_integer(machine.arena, in[0]);
  return get(machine.arena, self,
             Value::number(index < 0 ? index + get(machine.arena, self, "length").as_number() : index));
}

constexpr Builtin methods[] = {
    {"forEach", for_each},
    {"map", map_or_filter<false>},
    {"filter", map_or_filter<true>},
    {"find", search<Answer::Item>},
    {"findIndex", search<Answer::Index>},
    {"findLast", search<Answer::Item, true>},
    {"findLastIndex", search<Answer::Index, true>},
    {"some", search<Answer::Some>},
    {"every", search<Answer::Every>},
    {"reduce", reduce<false>},
    {"reduceRight", reduce<true>},
    {"push", push},
    {"pop", pop},
    {"shift", shift},
    {"unshift", unshift},
    {"splice", splice},
    {"slice", slice},
    {"concat", concat},
    {"indexOf", index_of},
    {"lastIndexOf", last_index_of},
    {"includes", includes},
    {"sort", sort},
    {"reverse", reverse},
    {"fill", fill},
    {"flat", flat},
    {"at", at},
    {"flatMap", [](Machine& machine, Value self,
                   Arguments in) { return flat(machine, map_or_filter<false>(machine, self, in), {}); }},
    {"toString", [](Machine& machine, Value self, Arguments) { return to_string(machine.arena, self); }},
    {"hasOwnProperty",
     [](Machine& machine, Value self, Arguments in) { return Value::boolean(has_own(machine.arena, self, in[0])); }},
    {"join",
     [](Machine& machine, Value self, Arguments in) {
       return join(machine.arena, self.as_array(), in[0].is(Tag::Undefined) ? "," : to_text(machine.arena, in[0]));
     }},
};

Value construct(Machine& machine, Value /*self*/, Arguments in) {
  if (in.size() != 1 || !in[0].is(Tag::Number)) return copy_array(machine.arena, {in.begin(), in.end()});
  const Value array = new_array(machine.arena);
  set(machine.arena, array, "length", in[0]);
  return array;
}

Value from(Machine& machine, Value /*self*/, Arguments in) {
  const bool converts = !in[1].is(Tag::Undefined);
  const Value source = in[0].is(Tag::Object) || in[0].is(Tag::Array) ? in[0] : collect(machine, in[0]);
  const Value items = new_array(machine.arena);
  for (std::size_t index = 0;
       compare(machine.arena, Value::number(index + 1), get(machine.arena, source, "length")) <= 0; ++index) {
    const Value item = get(machine.arena, source, Value::number(index));
    items.as_array().push(machine.arena, converts ? machine.call_with(in[1], in[2], item, Value::number(index)) : item);
  }
  return items;
}

Value sum(Machine& machine, Value /*self*/, Arguments in) {
  const std::span<const Value> items = items_of(machine, in[0]);
  if (items.empty()) return Value::null();
  Value total = items[0];
  for (const Value& item : items.subspan(1)) total = add(machine.arena, total, item);
  return total;
}

Value average(Machine& machine, Value self, Arguments in) {
  const auto count = static_cast<double>(items_of(machine, in[0]).size());
  return count == 0 ? Value::null() : Value::number(to_number(machine.arena, sum(machine, self, in)) / count);
}

Value deviation(Machine& machine, Value self, Arguments in) {
  const double mean = to_number(machine.arena, average(machine, self, in));
  double squares = 0;
  for (const Value& item : items_of(machine, in[0])) squares += js::power(to_number(machine.arena, item) - mean, 2);
  return Value::number(std::sqrt(squares / static_cast<double>(items_of(machine, in[0]).size())));
}

bool contains(Machine& machine, Value array, Value wanted) {
  machine.tick();
  return std::ranges::any_of(items_of(machine, array),
                             [&](Value item) { return loosely_equal(machine.arena, item, wanted); });
}

Value unique(Machine& machine, Value /*self*/, Arguments in) {
  const Value kept = new_array(machine.arena);
  for (const Value& item : items_of(machine, in[0])) {
    if (!contains(machine, kept, item)) kept.as_array().push(machine.arena, item);
  }
  return kept;
}

constexpr Builtin functions[] = {
    {"Array", construct},
    {"new Array", construct},
    {"Array.from", from},
    {"Array.sum", sum},
    {"Array.avg", average},
    {"Array.stdDev", deviation},
    {"Array.unique", unique},
    {"Array.contains",
     [](Machine& machine, Value, Arguments in) { return Value::boolean(contains(machine, in[0], in[1])); }},
    {"Array.isArray", [](Machine&, Value, Arguments in) { return Value::boolean(in[0].is(Tag::Array)); }},
    {"Array.of",
     [](Machine& machine, Value, Arguments in) {
       return copy_array(machine.arena, {in.begin(), in.end()});
     }},
};

}  // namespace

Builtins array_methods() { return methods; }
Builtins array_functions() { return functions; }

}  // namespace docfold::mr::compiler
