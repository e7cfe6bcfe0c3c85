#pragma once

#include <vector>

#include "lib/js/runtime/duk.hpp"
#include "lib/js/runtime/heap.h"

namespace docfold::js {

/// Watches a heap for whatever would let one call affect another: see `Heap::isolate_calls`.
///
/// Every object that exists at the start is marked, and duk_build.cpp reports each change to a marked object. Between
/// calls, a scratch global is an accessor: reading it is a breach, and assigning it makes it a plain variable again.
/// A breach is not thrown, since a script could catch it. It is noted, and stops the call as an interrupt does.
class Isolation {
 public:
  Isolation(duk_context* context, const IsolationRules& rules);

  void start_call(duk_context* context);

  /// A marked object is about to change. `global` is the property's name, if the object is the global one.
  void note_write(std::string_view global);
  void note_breach(std::string reason);
  /// Such as "it sets the global total". Empty if there has been none.
  const std::string& breach() const { return breach_; }

 private:
  struct Scratch {
    /// In Duktape's own encoding.
    std::string name;
    void* getter;
    void* setter;
    bool is_assigned = true;
  };

  static duk_ret_t get_scratch(duk_context* context);
  static duk_ret_t set_scratch(duk_context* context);

  std::vector<Scratch> scratch_;
  std::vector<std::string> writable_;
  std::string breach_;
};

}  // namespace docfold::js
