// Two scans. The first looks at a sample, chosen by the hash of `_id` so that threads do not change it, and learns the
// paths and which values are worth counting. In the second, each worker fills in its own copy of that outline.
#include "api/operations/schema.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include "api/operations/collections.h"
#include "api/operations/reads.h"
#include "lib/base/fail.h"
#include "lib/base/hash.h"
#include "lib/bson/key.h"
#include "mr/scan/dispatch.h"

namespace docfold::api {
namespace {

using bson::Type;
using bson::ValueView;

constexpr std::uint64_t sample_size = 10'000;
constexpr std::size_t sample_bytes = 32 << 20;
constexpr std::size_t counted_values = 12;
constexpr std::size_t top_values = 5;
constexpr std::size_t longest_shown_value = 256;
/// An object with more names than this has data for names, and they are all described as one, "*".
constexpr std::size_t most_fields = 200;
constexpr std::size_t most_top_level_fields = 2000;
constexpr std::size_t most_paths = 5000;

/// The values of one type at one path.
struct TypeSummary {
  Type type;
  std::uint64_t count = 0;
  bson::OwnedValue least = {};
  bson::OwnedValue greatest = {};

  void widen(ValueView value) {
    if (!least.get() || precedes(value, least.get())) least = bson::OwnedValue(value);
    if (!greatest.get() || precedes(greatest.get(), value)) greatest = bson::OwnedValue(value);
  }

  static bool precedes(ValueView a, ValueView b) {
    switch (a.type()) {
      case Type::String: return a.as_string() < b.as_string();
      case Type::Int32:
      case Type::Int64:
      case Type::Date: return a.as_integer() < b.as_integer();
      case Type::Double: return a.as_double() < b.as_double();
      case Type::ObjectId: return a.payload() < b.payload();
      default: return bson::compare(a, b) < 0;
    }
  }
};

struct CountedValue {
  bson::OwnedValue value;
  std::uint64_t count = 0;
};

bool is_commoner(const CountedValue& a, const CountedValue& b) {
  return a.count != b.count ? a.count > b.count : bson::compare(a.value.get(), b.value.get()) < 0;
}

bool has_range(ValueView value) {
  return (value.is_number() && !std::isnan(value.to_double())) || value.is(Type::String) || value.is(Type::Date) ||
         value.is(Type::ObjectId) || value.is(Type::Timestamp);
}

struct PathSummary {
  /// That of a field, or "[]" for the items of an array.
  std::string name;
  std::vector<PathSummary> children = {};
  bool has_data_for_names = false;
  std::vector<CountedValue> counted = {};

  std::uint64_t documents = 0;
  std::uint64_t last_document = 0;
  std::vector<TypeSummary> types = {};

  /// `place` is where the child is likely to be, and then where it is.
  PathSummary& child(std::string_view wanted, std::size_t& place) {
    if (place < children.size() && same_bytes(children[place].name, wanted)) return children[place];
    place = static_cast<std::size_t>(std::ranges::find(children, wanted, &PathSummary::name) - children.begin());
    if (place < children.size()) return children[place];
    if (children.size() > most_top_level_fields && wanted != "*") return child("*", place);
    return children.emplace_back(PathSummary{std::string(wanted)});
  }

  TypeSummary& of_type(Type type) {
    const auto found = std::ranges::find(types, type, &TypeSummary::type);
    return found != types.end() ? *found : types.emplace_back(TypeSummary{type});
  }

  /// `document` is a number that differs from that of the last one, and is not 0.
  void add(ValueView value, std::uint64_t document) {
    if (std::exchange(last_document, document) != document) ++documents;
    TypeSummary& summary = of_type(value.type());
    ++summary.count;
    if (!value.is_container()) return add_scalar(value, summary);
    std::size_t place = 0;
    for (const bson::Element& field : value.as_document()) {
      child(value.is(Type::Array) ? "[]" : has_data_for_names ? "*" : field.name, place).add(field.value, document);
      if (value.is(Type::Document) && !has_data_for_names) ++place;
    }
  }

  void add_scalar(ValueView value, TypeSummary& summary) {
    const std::string_view payload = value.payload();
    for (CountedValue& candidate : counted) {
      const ValueView known = candidate.value.get();
      if (!known.is(value.type()) || !same_bytes(known.payload(), payload)) continue;
      if (candidate.count++ > 0) return;  // the range has it already
      break;
    }
    if (payload.size() <= longest_shown_value && has_range(value)) summary.widen(value);
  }

  /// The other is a copy of the same outline.
  void merge(const PathSummary& other) {
    documents += other.documents;
    for (std::size_t i = 0; i < other.counted.size(); ++i) counted[i].count += other.counted[i].count;
    for (const TypeSummary& theirs : other.types) {
      TypeSummary& ours = of_type(theirs.type);
      ours.count += theirs.count;
      if (!theirs.least.get()) continue;
      ours.widen(theirs.least.get());
      ours.widen(theirs.greatest.get());
    }
    std::size_t place = 0;
    for (const PathSummary& theirs : other.children) child(theirs.name, place).merge(theirs);
  }
};

/// The values that repeat most often among these.
std::vector<CountedValue> commonest(const std::vector<ValueView>& values, bool is_whole_collection) {
  std::map<std::pair<Type, std::string_view>, std::uint64_t> counts;
  for (const ValueView value : values) {
    if (!value.is_container() && value.payload().size() <= longest_shown_value)
      ++counts[{value.type(), value.payload()}];
  }
  std::vector<CountedValue> found;
  for (const auto& [value, count] : counts) {
    if (count > 1 || (!is_whole_collection && counts.size() <= counted_values))
      found.push_back({bson::OwnedValue(ValueView(value.first, value.second.data())), count});
  }
  std::ranges::sort(found, is_commoner);
  found.resize(std::min(found.size(), counted_values));
  for (CountedValue& candidate : found) candidate.count = 0;
  return found;
}

/// Gives a path its children and its values to count, from the values that the sample has there.
void outline(PathSummary& path, const std::vector<ValueView>& values, bool is_whole_collection, bool is_root) {
  path.counted = commonest(values, is_whole_collection);
  std::vector<std::string_view> names;
  std::unordered_map<std::string_view, std::vector<ValueView>> below;
  const auto gather = [&] {
    for (const ValueView value : values) {
      for (const bson::Element& field : value.is_container() ? value.as_document() : bson::View()) {
        const std::string_view name = value.is(Type::Array) ? "[]" : path.has_data_for_names ? "*" : field.name;
        const auto [entry, is_new] = below.try_emplace(name);
        if (is_new) names.push_back(name);
        entry->second.push_back(field.value);
      }
    }
  };
  gather();
  path.has_data_for_names = names.size() > (is_root ? most_top_level_fields : most_fields);
  if (path.has_data_for_names) {
    names.clear();
    below.clear();
    gather();
  }
  for (const std::string_view name : names)
    outline(path.children.emplace_back(PathSummary{std::string(name)}), below[name], is_whole_collection, false);
}

/// That of the commonest type that has one. Numbers of all types share it.
void write_range(const std::vector<TypeSummary>& commonest_first, bson::Builder& out) {
  ValueView least;
  ValueView greatest;
  for (const TypeSummary& summary : commonest_first) {
    const ValueView low = summary.least.get();
    if (!low || (least && !(least.is_number() && low.is_number()))) continue;
    if (!least || bson::compare(low, least) < 0) least = low;
    if (!greatest || bson::compare(summary.greatest.get(), greatest) > 0) greatest = summary.greatest.get();
  }
  out.add("min", least).add("max", greatest);
}

void write_paths(PathSummary& parent, const std::string& prefix, bson::Builder& list) {
  for (PathSummary& path : parent.children) {
    if (list.count() == most_paths)
      fail(ErrorCode::Overflow, "the documents have over {} paths; describe fewer of them, with a filter", most_paths);
    const std::string name = prefix + (prefix.empty() || path.name == "[]" ? "" : ".") + path.name;
    std::ranges::sort(path.types, [](const TypeSummary& a, const TypeSummary& b) {
      return std::pair(b.count, a.type) < std::pair(a.count, b.type);
    });
    std::ranges::sort(path.counted, is_commoner);
    path.counted.resize(std::min(path.counted.size(), top_values));
    const auto add_types = [&](bson::Builder& types) {
      for (const TypeSummary& summary : path.types)
        types.add(type_name(summary.type), static_cast<double>(summary.count));
    };
    const auto push_top = [&](bson::Builder& top) {
      for (const CountedValue& each : path.counted) {
        top.push(bson::document([&](bson::Builder& entry) {
          entry.add("value", each.value.get()).add("count", static_cast<double>(each.count));
        }));
      }
    };
    list.push(bson::document([&](bson::Builder& out) {
      out.add("path", name).add("types", bson::document(add_types)).add("count", static_cast<double>(path.documents));
      write_range(path.types, out);
      out.add("top", bson::array(push_top));
    }));
    write_paths(path, name, list);
  }
}

/// By the key of `_id`. It keeps about one document in `stride`, and fewer if they take too much room.
std::map<std::string, bson::OwnedDocument> take_sample(mr::Splits splits, std::uint64_t& stride) {
  std::map<std::string, bson::OwnedDocument> sample;
  std::size_t bytes = 0;
  std::mutex mutex;
  const auto is_in_sample = [](bson::View document, std::uint64_t one_in) {
    return hash_bytes(document.front().value.payload()) % one_in == 0;
  };
  const std::uint64_t first_stride = stride;
  mr::dispatch(std::move(splits), [&](std::size_t /*split*/, unsigned /*worker*/, storage::CursorPointer documents) {
    while (documents->next()) {
      const bson::View document = documents->document();
      if (!is_in_sample(document, first_stride)) continue;
      const std::lock_guard lock(mutex);
      if (!is_in_sample(document, stride)) continue;
      sample.emplace(bson::key_of(document.front().value), document);
      bytes += document.bytes().size();
      if (bytes <= sample_bytes) continue;
      stride *= 2;
      std::erase_if(sample, [&](const auto& entry) {
        const bool leaves = !is_in_sample(entry.second, stride);
        bytes -= leaves ? entry.second.view().bytes().size() : 0;
        return leaves;
      });
    }
  });
  return sample;
}

}  // namespace

void describe_schema(const Context& context, const storage::Namespace& name, bson::View filter, bson::Builder& reply) {
  const std::uint64_t matches = count(context, name, {.filter = filter});
  const std::shared_ptr<const storage::Reader> reader = context.reader();
  refuse_pipeline_view(*reader, name, "schema");
  const mr::Input input{name, CompiledFind(context, *reader, name, {.filter = filter}).query};
  const storage::Resources resources = context.resources();

  std::uint64_t stride = std::max<std::uint64_t>(1, matches / sample_size);
  const auto sample = take_sample(mr::Splits::of_input(*reader, input, resources), stride);
  std::vector<ValueView> sampled;
  for (const auto& [key, document] : sample) sampled.push_back(document.view().value());
  PathSummary root;
  outline(root, sampled, stride == 1, true);

  std::vector<PathSummary> roots(resources.threads, root);
  mr::dispatch(mr::Splits::of_input(*reader, input, resources),
               [&](std::size_t /*split*/, unsigned worker, storage::CursorPointer documents) {
                 PathSummary& own = roots[worker];
                 while (documents->next()) own.add(documents->document().value(), own.documents + 1);
               });
  for (const PathSummary& own : roots) root.merge(own);
  reply.add("documents", static_cast<double>(root.documents));
  reply.add("paths", bson::array([&](bson::Builder& list) { write_paths(root, "", list); }));
}

}  // namespace docfold::api
