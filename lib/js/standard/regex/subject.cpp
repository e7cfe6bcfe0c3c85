#include "lib/js/standard/regex/subject.h"

namespace docfold::js::regex {

void Subject::recode(Form form) {
  if (form == Form::Units && has_astral(bytes_)) copy_ = split_surrogates(bytes_);
  if (form == Form::CodePoints && has_surrogates(bytes_)) copy_ = join_surrogates(bytes_, LoneSurrogates::Keep);
  if (is_copy()) bytes_ = copy_;
}

std::optional<std::size_t> Subject::offset_of(std::size_t index) {
  if (is_ascii_) return index <= bytes_.size() ? std::optional(index) : std::nullopt;
  cursor_.seek_unit(bytes_, index);
  if (cursor_.byte() == bytes_.size() && cursor_.unit() < index) return std::nullopt;
  return cursor_.byte();
}

std::shared_ptr<Subject> SubjectCache::find(Text text, Form form) {
  const std::size_t number = place_for(text).value();
  if (number >= kept_.size()) kept_.resize(number + 1);
  KeptText& place = kept_[number];
  if (place.bytes.data() != text.bytes.data() || place.bytes.size() != text.bytes.size()) place = {text.bytes, {}};
  std::shared_ptr<Subject>& subject = place.subjects[static_cast<std::size_t>(form)];
  if (!subject) subject = std::make_shared<Subject>(text, form);
  return subject;
}

}  // namespace docfold::js::regex
