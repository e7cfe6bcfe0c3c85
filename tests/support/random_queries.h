#pragma once

#include "tests/support/testing.h"

namespace docfold::testing {

/// JSON over so few names that paths often meet values, and positions often meet both items and fields.
class RandomQueries {
 public:
  explicit RandomQueries(std::uint64_t seed) : dice_(seed) {}

  /// Replaces each <P>ath, <N>ame, <V>alue, <D>ocument, <F>ilter, <E>xpression and <S>tage with a random one.
  std::string fill(std::string_view pattern, int depth = 3) {
    const std::size_t hole = pattern.find('<');
    if (hole == std::string_view::npos) return std::string(pattern);
    std::string text(pattern.substr(0, hole));
    text += fill(choose(pattern[hole + 1], depth > 0), depth - 1);
    return text + fill(pattern.substr(pattern.find('>', hole) + 1), depth);
  }

 private:
  std::string_view choose(char kind, bool may_nest) {
    switch (kind) {
      case 'N': return dice_.pick(names);
      case 'P': return dice_.pick(paths);
      case 'D': return dice_.pick(documents);
      case 'V': return may_nest && !dice_.one_in(4) ? dice_.pick(containers) : dice_.pick(scalars);
      case 'F': return may_nest && dice_.one_in(3) ? dice_.pick(compound_filters) : dice_.pick(simple_filters);
      case 'E': return may_nest && dice_.one_in(2) ? dice_.pick(compound_expressions) : dice_.pick(simple_expressions);
      default: return dice_.pick(stages);
    }
  }

  static constexpr std::string_view names[] = {"a", "a", "b", "b", "c", "0", "1"};
  static constexpr std::string_view paths[] = {"<N>", "<N>.<N>", "<N>.<N>", "<N>.<N>.<N>"};
  static constexpr std::string_view scalars[] = {"0", "1", "2", "'x'", "null", "[]", "{}"};
  static constexpr std::string_view containers[] = {"{'a': <V>, 'b': <V>}", "{'b': <V>, '0': <V>, 'c': <V>}",
                                                    "[<V>, <V>]", "[{'a': <V>, 'c': <V>}, <V>]"};
  static constexpr std::string_view documents[] = {"{'a': <V>, 'b': <V>, 'c': <V>}", "{'b': <V>, '0': <V>, 'a': <V>}"};
  static constexpr std::string_view simple_filters[] = {"{'<P>': 1}",
                                                        "{'<P>': null}",
                                                        "{'<P>': {'$gt': 0}}",
                                                        "{'<P>': {'$exists': true}}",
                                                        "{'<P>': {'$size': 2}}",
                                                        "{'<P>': {'$type': 'object'}}",
                                                        "{'<P>': {'$ne': {}}}",
                                                        "{'<P>': {'$elemMatch': {'$lt': 2}}}",
                                                        "{'<P>': {'$elemMatch': {'<P>': {'$in': [0, 1]}}}}"};
  static constexpr std::string_view compound_filters[] = {"{'$or': [<F>, <F>]}", "{'$and': [<F>, <F>]}",
                                                          "{'$nor': [<F>]}", "{'$expr': <E>}"};
  static constexpr std::string_view simple_expressions[] = {"'$<P>'", "'$<P>'", "'$$CURRENT.<P>'", "1"};
  static constexpr std::string_view compound_expressions[] = {
      "[<E>, <E>]",
      "{'k': <E>}",
      "{'$eq': [<E>, <E>]}",
      "{'$size': [<E>]}",
      "{'$cond': [<E>, <E>, <E>]}",
      "{'$switch': {'branches': [{'case': <E>, 'then': <E>}], 'default': <E>}}",
      "{'$let': {'vars': {'v': <E>}, 'in': ['$$v.<P>', <E>]}}",
      "{'$map': {'input': [<E>], 'in': ['$$this.<N>', <E>]}}",
      "{'$reduce': {'input': [<E>], 'initialValue': <E>, 'in': ['$$value', '$$this', <E>]}}"};
  static constexpr std::string_view stages[] = {
      "{'$match': <F>}",
      "{'$project': {'a.<N>': 1, 'b': 1}}",
      "{'$project': {'a.<N>': 1, 'b.<N>': <E>}}",
      "{'$addFields': {'<P>': <E>}}",
      "{'$unset': '<P>'}",
      "{'$replaceWith': {'a': <E>, 'b': <E>}}",
      "{'$unwind': '$<P>'}",
      "{'$unwind': {'path': '$<P>', 'includeArrayIndex': '<P>', 'preserveNullAndEmptyArrays': true}}",
      "{'$group': {'_id': <E>, 'a': {'$push': {'$ifNull': [<E>, 0]}}, 'b': {'$max': '$<P>'}}}",
      "{'$sort': {'<P>': -1}}",
      "{'$limit': 5}",
      "{'$count': 'a'}",
      "{'$sortByCount': '$<P>'}",
      "{'$lookup': {'from': 'other', 'localField': '<P>', 'foreignField': 'a', 'as': '<P>'}}",
      "{'$lookup': {'from': 'other', 'let': {'v': <E>}, 'pipeline': [{'$project': {'b': '$$v'}}], 'as': '<N>'}}",
      "{'$facet': {'a': [{'$project': {'<P>': 1}}], 'b': [{'$match': <F>}, {'$count': 'c'}]}}"};

  Dice dice_;
};

/// What `answer` gives, or else its error.
inline std::string outcome_of(FunctionRef<std::string()> answer) {
  std::string text;
  const std::string error = error_of([&] { text = answer(); });
  return text + " / " + error;
}

}  // namespace docfold::testing
