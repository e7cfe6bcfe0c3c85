#pragma once

#include "lib/base/function_ref.h"
#include "lib/js/standard/regex/pattern.h"

namespace docfold::js::regex {

/// What a number means as a `lastIndex`.
std::size_t to_last_index(double number);

/// Looks for a pattern, or for plain text, in one string: the algorithms of RegExp's methods and String's, apart from
/// either tier's values. Offsets are in the bytes of `subject()`, and so is all text that it gives, whose form may not
/// be the tier's own. What it is given must outlive it. It throws as `Pattern::find` does.
class Search {
 public:
  /// A group's text. Nothing if the group took no part in the match.
  using Group = std::optional<std::string_view>;

  Search(const Pattern& pattern, Text text, SubjectCache& cache, const Interrupt& interrupt);
  /// The needle has the text's form.
  Search(std::string_view needle, Text text, SubjectCache& cache);
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;

  /// Null for plain text.
  const Pattern* pattern() const { return pattern_; }
  const Subject& subject() const { return *subject_; }

  /// Moves to the first match at or after an offset. A sticky pattern must match just there.
  bool find(std::size_t from) { return find(from, pattern_ != nullptr && pattern_->flags().sticky); }
  /// The same, from a UTF-16 index.
  bool find_from_index(std::size_t index);
  /// Moves to the match after this one.
  bool find_next() { return find(end() > begin() ? end() : next_character(end())); }
  /// As `exec`: a global or sticky pattern starts at `last_index`, and changes it.
  bool execute(std::size_t& last_index);

  // The last match that was found. A failure to find another leaves it.

  bool has_matched() const { return offsets_[0] != unset; }
  std::size_t begin() const { return offsets_[0]; }
  std::size_t end() const { return offsets_[1]; }
  /// Where it begins, in UTF-16 units.
  std::size_t index() const { return subject_->index_at(begin()); }
  std::size_t groups() const { return offsets_.size() / 2 - 1; }
  Group group(std::size_t number) const {
    if (number > groups() || offsets_[2 * number] == unset) return std::nullopt;
    return between(offsets_[2 * number], offsets_[2 * number + 1]);
  }
  std::string_view before() const { return between(0, begin()); }
  std::string_view after() const { return between(end(), bytes_.size()); }

  /// Calls `add` with each item of `split`, as a Group.
  void split(std::size_t limit, const auto& add);

  /// The text with this match replaced, and with `all` every later one. `append` writes each one's replacement.
  std::string replace(bool all, FunctionRef<void(std::string&)> append);
  /// Appends a replacement, with `$1`, `$&` and their kin filled in from this match.
  void substitute(std::string_view replacement, std::string& out) const;

 private:
  static constexpr std::size_t few_groups = 10;

  Search(Text text, Form form, std::size_t groups, SubjectCache& cache);

  std::string_view between(std::size_t from, std::size_t to) const { return {bytes_.data() + from, to - from}; }
  std::size_t next_character(std::size_t offset) const;
  bool find(std::size_t from, bool anchored);
  /// Takes the code that follows a `$` off `rest`, and gives what it stands for. Nothing if there is no code.
  Group take_code(std::string_view& rest) const;
  Group take_numbered_group(std::string_view& rest) const;
  Group take_named_group(std::string_view& rest) const;

  const Pattern* pattern_ = nullptr;
  const Interrupt* interrupt_ = nullptr;
  std::string_view needle_;
  std::optional<Subject> own_subject_;
  std::shared_ptr<Subject> kept_subject_;
  Subject* subject_;
  std::string_view bytes_;
  std::array<std::size_t, 2 * few_groups> few_offsets_;
  std::vector<std::size_t> many_offsets_;
  std::span<std::size_t> offsets_;
};

inline bool Search::find(std::size_t from, bool anchored) {
  if (from > bytes_.size()) return false;
  if (pattern_ != nullptr) return pattern_->find(bytes_, from, anchored, *interrupt_, offsets_);
  const std::size_t found = needle_.size() == 1 ? bytes_.find(needle_[0], from) : bytes_.find(needle_, from);
  if (found == std::string_view::npos) return false;
  offsets_[0] = found;
  offsets_[1] = found + needle_.size();
  return true;
}

void Search::split(std::size_t limit, const auto& add) {
  const auto add_within_limit = [&](Group item) {
    if (limit == 0) return;
    --limit;
    add(item);
  };
  if (limit == 0 || (bytes_.empty() && find(0, false))) return;
  std::size_t start = 0;
  std::size_t from = 0;
  while (limit > 0 && from < bytes_.size() && find(from, false) && begin() < bytes_.size()) {
    if (end() == start) {
      from = next_character(from);
      continue;
    }
    add_within_limit(between(start, begin()));
    for (std::size_t number = 1; number <= groups(); ++number) add_within_limit(group(number));
    from = start = end();
  }
  add_within_limit(between(start, bytes_.size()));
}

}  // namespace docfold::js::regex
