#include <algorithm>

#include "lib/js/standard/math.h"
#include "lib/js/standard/sort.h"
#include "mr/runtime/builtins/builtins.h"

namespace docfold::mr::runtime {
namespace {

constexpr int deepest_flatten = 64;

/// Calls the callback with each item, its index and the array, until `after` returns false. An array that shrinks or
/// gets holes meanwhile is left to Duktape.
void each(Machine& machine, JsValue self, Arguments in, bool backward, const auto& after) {
  require(in[0].is(Tag::Function));
  const std::size_t length = items_of(machine, self).size();
  for (std::size_t step = 0; step < length; ++step) {
    const std::span<const JsValue> items = self.as_array().items(machine.arena);
    require(items.size() >= length);
    const std::size_t index = backward ? length - 1 - step : step;
    const JsValue item = items[index];
    if (!after(item, index, machine.call_with(in[0], in[1], item, JsValue::number(index), self))) return;
  }
}

JsValue for_each(Machine& machine, JsValue self, Arguments in) {
  each(machine, self, in, false, [](JsValue, std::size_t, JsValue) { return true; });
  return {};
}

template <bool Filters>
JsValue map_or_filter(Machine& machine, JsValue self, Arguments in) {
  auto* kept = machine.arena.make_array<JsValue>(items_of(machine, self).size());
  std::size_t count = 0;
  each(machine, self, in, false, [&](JsValue item, std::size_t, JsValue result) {
    if (!Filters || is_truthy(result)) kept[count++] = Filters ? item : result;
    return true;
  });
  return JsValue::array(machine.arena.make<Array>(kept, count));
}

enum class Answer { Item, Index, Some, Every };

template <Answer Wanted, bool Backward = false>
JsValue search(Machine& machine, JsValue self, Arguments in) {
  JsValue found_item;
  double found_index = -1;
  each(machine, self, in, Backward, [&](JsValue item, std::size_t index, JsValue result) {
    if (is_truthy(result) == (Wanted == Answer::Every)) return true;
    found_item = item;
    found_index = static_cast<double>(index);
    return false;
  });
  if (Wanted == Answer::Item || Wanted == Answer::Index)
    return Wanted == Answer::Item ? found_item : JsValue::number(found_index);
  return JsValue::boolean((found_index >= 0) == (Wanted == Answer::Some));
}

template <bool Backward>
JsValue reduce(Machine& machine, JsValue self, Arguments in) {
  const std::size_t length = items_of(machine, self).size();
  require(in[0].is(Tag::Function) && (in.size() > 1 || length > 0));
  JsValue total = in[1];
  for (std::size_t step = 0; step < length; ++step) {
    const std::span<const JsValue> items = self.as_array().items(machine.arena);
    require(items.size() >= length);
    const std::size_t index = Backward ? length - 1 - step : step;
    total = step == 0 && in.size() < 2
                ? items[index]
                : machine.call_with(in[0], {}, total, items[index], JsValue::number(index), self);
  }
  return total;
}

JsValue splice_in(Machine& machine, JsValue self, std::size_t at, std::size_t removed, Arguments inserted) {
  Array& array = self.as_array();
  const std::span<const JsValue> before = array.items(machine.arena);
  const JsValue taken = copy_array(machine.arena, before.subspan(at, removed));
  const std::size_t new_size = before.size() - removed + inserted.size();
  array.resize(machine.arena, std::max(before.size(), new_size));
  JsValue* items = array.writable(machine.arena).data();
  JsValue* tail = items + at + removed;
  if (inserted.size() > removed) {
    std::copy_backward(tail, items + before.size(), items + new_size);
  } else {
    std::copy(tail, items + before.size(), items + at + inserted.size());
  }
  std::ranges::copy(inserted, items + at);
  array.resize(machine.arena, new_size);
  return taken;
}

JsValue splice(Machine& machine, JsValue self, Arguments in) {
  require(in.size() > 0);
  const std::size_t size = items_of(machine, self).size();
  const std::size_t at = to_position(machine.arena, in[0], size, 0);
  const auto after = static_cast<double>(size - at);
  const double removed = in.size() == 1 ? after : std::clamp(to_integer(machine.arena, in[1]), 0.0, after);
  return splice_in(machine, self, at, static_cast<std::size_t>(removed), in.from(2));
}

JsValue pop(Machine& machine, JsValue self, Arguments /*in*/) {
  const std::span<const JsValue> items = items_of(machine, self);
  if (items.empty()) return {};
  self.as_array().resize(machine.arena, items.size() - 1);
  return items.back();
}

JsValue shift(Machine& machine, JsValue self, Arguments /*in*/) {
  return items_of(machine, self).empty() ? JsValue() : self.as_array().take_first();
}

JsValue push(Machine& machine, JsValue self, Arguments in) {
  for (const JsValue& item : in) self.as_array().push(machine.arena, item);
  return JsValue::number(self.as_array().slots(machine.arena).size());
}

JsValue unshift(Machine& machine, JsValue self, Arguments in) {
  splice_in(machine, self, 0, 0, in);
  return JsValue::number(items_of(machine, self).size());
}

JsValue slice(Machine& machine, JsValue self, Arguments in) {
  const std::span<const JsValue> items = items_of(machine, self);
  const std::size_t begin = to_position(machine.arena, in[0], items.size(), 0);
  const std::size_t end = to_position(machine.arena, in[1], items.size(), items.size());
  return copy_array(machine.arena, items.subspan(begin, std::max(begin, end) - begin));
}

JsValue concat(Machine& machine, JsValue self, Arguments in) {
  const auto parts = [&](const JsValue& part) {
    return part.is(Tag::Array) ? items_of(machine, part) : std::span(&part, 1);
  };
  std::size_t extra = 0;
  for (const JsValue& part : in) extra += parts(part).size();
  Array* joined = self.as_array().continued(machine.arena, extra);
  for (const JsValue& part : in) joined->append(parts(part));
  return JsValue::array(joined);
}

JsValue index_of(Machine& machine, JsValue self, Arguments in) {
  const std::span<const JsValue> items = items_of(machine, self);
  machine.tick();
  for (std::size_t index = to_position(machine.arena, in[1], items.size(), 0); index < items.size(); ++index) {
    if (strictly_equal(items[index], in[0])) return JsValue::number(index);
  }
  return JsValue::number(-1);
}

JsValue last_index_of(Machine& machine, JsValue self, Arguments in) {
  require(in.size() < 2);
  const std::span<const JsValue> items = items_of(machine, self);
  std::size_t end = items.size();
  while (end > 0 && !strictly_equal(items[end - 1], in[0])) --end;
  return JsValue::number(static_cast<double>(end) - 1);
}

JsValue includes(Machine& machine, JsValue self, Arguments in) {
  require(!in[0].is(Tag::Number) || !std::isnan(in[0].as_number()));
  return JsValue::boolean(index_of(machine, self, in).as_number() >= 0);
}

JsValue sort(Machine& machine, JsValue self, Arguments in) {
  struct SortItem {
    JsValue value;
    JsValue text;
  };
  const bool by_text = in[0].is(Tag::Undefined);
  require(by_text || in[0].is(Tag::Function));
  const std::size_t size = items_of(machine, self).size();
  std::vector<SortItem> defined;
  defined.reserve(size);
  for (const JsValue& item : items_of(machine, self)) {
    if (!item.is(Tag::Undefined)) defined.push_back({item, by_text ? to_string(machine.arena, item) : JsValue()});
  }
  js::merge_sort(std::span(defined), [&](const SortItem& earlier, const SortItem& later) {
    if (by_text) return compare_strings(earlier.text, later.text) > 0;
    return to_number(machine.arena, machine.call_with(in[0], {}, earlier.value, later.value)) > 0;
  });
  const std::span<JsValue> items = self.as_array().writable(machine.arena);
  require(items.size() == size);
  std::fill(std::ranges::transform(defined, items.begin(), &SortItem::value).out, items.end(), JsValue());
  return self;
}

JsValue reverse(Machine& machine, JsValue self, Arguments /*in*/) {
  items_of(machine, self);
  std::ranges::reverse(self.as_array().writable(machine.arena));
  return self;
}

JsValue fill(Machine& machine, JsValue self, Arguments in) {
  const std::span<JsValue> items = self.as_array().writable(machine.arena);
  const std::size_t end = to_position(machine.arena, in[2], items.size(), items.size());
  for (std::size_t index = to_position(machine.arena, in[1], items.size(), 0); index < end; ++index)
    items[index] = in[0];
  return self;
}

void flatten_into(Machine& machine, Array& out, JsValue array, double levels, int depth) {
  require(depth < deepest_flatten);
  for (const JsValue& item : items_of(machine, array)) {
    if (depth < levels && item.is(Tag::Array)) {
      flatten_into(machine, out, item, levels, depth + 1);
    } else {
      out.push(machine.arena, item);
    }
  }
}

JsValue flat(Machine& machine, JsValue self, Arguments in) {
  const JsValue flattened = new_array(machine.arena);
  flatten_into(machine, flattened.as_array(), self, to_integer(machine.arena, in[0], 1), 0);
  return flattened;
}

JsValue at(Machine& machine, JsValue self, Arguments in) {
  const double index = to_integer(machine.arena, in[0]);
  return get(machine.arena, self,
             JsValue::number(index < 0 ? index + get(machine.arena, self, "length").as_number() : index));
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
    {"flatMap", [](Machine& machine, JsValue self,
                   Arguments in) { return flat(machine, map_or_filter<false>(machine, self, in), {}); }},
    {"toString", [](Machine& machine, JsValue self, Arguments) { return to_string(machine.arena, self); }},
    {"hasOwnProperty", [](Machine& machine, JsValue self,
                          Arguments in) { return JsValue::boolean(has_own(machine.arena, self, in[0])); }},
    {"join",
     [](Machine& machine, JsValue self, Arguments in) {
       return join(machine.arena, self.as_array(), in[0].is(Tag::Undefined) ? "," : to_text(machine.arena, in[0]));
     }},
};

JsValue construct(Machine& machine, JsValue /*self*/, Arguments in) {
  if (in.size() != 1 || !in[0].is(Tag::Number)) return copy_array(machine.arena, {in.begin(), in.end()});
  const JsValue array = new_array(machine.arena);
  set(machine.arena, array, "length", in[0]);
  return array;
}

JsValue from(Machine& machine, JsValue /*self*/, Arguments in) {
  const bool converts = !in[1].is(Tag::Undefined);
  const JsValue source = in[0].is(Tag::Object) || in[0].is(Tag::Array) ? in[0] : collect(machine, in[0]);
  const JsValue items = new_array(machine.arena);
  for (std::size_t index = 0;
       compare(machine.arena, JsValue::number(index + 1), get(machine.arena, source, "length")) <= 0; ++index) {
    const JsValue item = get(machine.arena, source, JsValue::number(index));
    items.as_array().push(machine.arena,
                          converts ? machine.call_with(in[1], in[2], item, JsValue::number(index)) : item);
  }
  return items;
}

JsValue sum(Machine& machine, JsValue /*self*/, Arguments in) {
  const std::span<const JsValue> items = items_of(machine, in[0]);
  if (items.empty()) return JsValue::null();
  JsValue total = items[0];
  for (const JsValue& item : items.subspan(1)) total = add_to_sum(machine.arena, total, item);
  return total;
}

JsValue average(Machine& machine, JsValue self, Arguments in) {
  const auto count = static_cast<double>(items_of(machine, in[0]).size());
  return count == 0 ? JsValue::null() : mean_of_sum(machine.arena, sum(machine, self, in), count);
}

JsValue deviation(Machine& machine, JsValue self, Arguments in) {
  const double mean = to_number(machine.arena, average(machine, self, in));
  double squares = 0;
  for (const JsValue& item : items_of(machine, in[0])) squares += js::power(to_number(machine.arena, item) - mean, 2);
  return JsValue::number(std::sqrt(squares / static_cast<double>(items_of(machine, in[0]).size())));
}

bool contains(Machine& machine, JsValue array, JsValue wanted) {
  machine.tick();
  return std::ranges::any_of(items_of(machine, array),
                             [&](JsValue item) { return loosely_equal(machine.arena, item, wanted); });
}

JsValue unique(Machine& machine, JsValue /*self*/, Arguments in) {
  const JsValue kept = new_array(machine.arena);
  for (const JsValue& item : items_of(machine, in[0])) {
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
     [](Machine& machine, JsValue, Arguments in) { return JsValue::boolean(contains(machine, in[0], in[1])); }},
    {"Array.isArray", [](Machine&, JsValue, Arguments in) { return JsValue::boolean(in[0].is(Tag::Array)); }},
    {"Array.of",
     [](Machine& machine, JsValue, Arguments in) { return copy_array(machine.arena, {in.begin(), in.end()}); }},
};

}  // namespace

Builtins array_methods() { return methods; }
Builtins array_functions() { return functions; }

}  // namespace docfold::mr::runtime
