#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace docfold::query {

/// The parts of a value that something reads, as a tree of field names. Whatever else the value holds can be left out
/// of it, and the reader will not notice.
///
/// An empty set still reads a little: whether the value is there, its type, all of a scalar, and an array's length. On
/// an array, a set stands for the parts of each item; those under a name that is an index are read of each item too.
class PathSet {
 public:
  struct Branch;

  static PathSet everything();

  /// Adds all of the value at a dotted path.
  void add(std::string_view dotted_path);
  /// Returns whether that added anything.
  bool add(const PathSet& other);
  /// Makes it read a field, and returns the parts that it reads of that. They last until this set next changes.
  PathSet& within(std::string_view name);

  bool is_everything() const { return is_everything_; }
  /// In the order of their names. It has none if it is everything.
  std::span<const Branch> branches() const;
  /// Null if it does not name this field.
  const PathSet* find(std::string_view name) const;
  /// The number of names in its longest path.
  std::size_t depth() const;

  /// The path to each tip of the tree, such as "a.b", in order. It has none if it is everything.
  std::vector<std::string> dotted_paths() const;

 private:
  bool is_everything_ = false;
  std::vector<Branch> branches_;
};

struct PathSet::Branch {
  std::string name;
  PathSet parts;
};

}  // namespace docfold::query
