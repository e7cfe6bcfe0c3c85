#pragma once

#include "lib/base/arena.h"
#include "lib/js/standard/regex/subject.h"

namespace docfold::mr::runtime {

/// Where a loop has got to in a long string outside ASCII, so that the loop is linear.
struct PlaceInString {
  std::string_view text;
  std::size_t length = 0;
  js::Utf16Cursor cursor = {};
};

/// The memory of some calls, and what they have learnt about long strings. Those are known by address, which is sound
/// since every string that a call can see stays where it is until this is reset.
class CallArena : public Arena {
 public:
  using Arena::Arena;

  void reset() {  // NOLINT(bugprone-derived-method-shadowing-base-method): only its owner resets it
    Arena::reset();
    last_place.text = {};
    long_subjects.clear();
  }

  PlaceInString last_place;
  js::regex::SubjectCache long_subjects;
};

}  // namespace docfold::mr::runtime
