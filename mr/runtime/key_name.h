#pragma once

#include <array>
#include <cmath>

#include "mr/runtime/call_arena.h"
#include "mr/runtime/value.h"

namespace docfold::mr::runtime {

/// Bytes that two primitives share only if they are one key to a Map. A string is its own name, and anything else is a
/// byte that UTF-8 never has, followed by its tag and its number. It bails on an object.
class KeyName {
 public:
  static constexpr char not_text = '\xFF';

  explicit KeyName(JsValue key) {
    require(key.is_primitive());
    if (key.is(Tag::Number)) key = JsValue::number(std::isnan(key.as_number()) ? NAN : key.as_number() + 0.0);
    bytes_[1] = static_cast<char>(key.tag());
    store(&bytes_[2], key.is(Tag::Number) ? key.as_number() : key.is(Tag::Boolean) && key.as_boolean() ? 1.0 : 0.0);
    view_ = key.is(Tag::String) ? key.as_string() : std::string_view(bytes_.data(), bytes_.size());
  }

  std::string_view view() const { return view_; }
  std::string_view lasting(CallArena& arena) const { return view_.data() == bytes_.data() ? arena.copy(view_) : view_; }

 private:
  std::array<char, 2 + sizeof(double)> bytes_ = {not_text};
  std::string_view view_;
};

}  // namespace docfold::mr::runtime
