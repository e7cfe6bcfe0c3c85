#include "lib/base/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <string>

#include "lib/base/fail.h"

namespace docfold {
namespace {

constexpr std::uint32_t match_limit = 10'000'000;
constexpr std::uint32_t most_groups = 255;
constexpr std::size_t machine_stack_limit = 8 << 20;
constexpr ErrorCode invalid_regex{51091};

/// What a thread needs for matching, whichever the pattern.
struct Scratch {
  std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match{
      pcre2_match_data_create(most_groups + 1, nullptr), pcre2_match_data_free};
  std::unique_ptr<pcre2_match_context, decltype(&pcre2_match_context_free)> context{pcre2_match_context_create(nullptr),
                                                                                    pcre2_match_context_free};
  std::unique_ptr<pcre2_jit_stack, decltype(&pcre2_jit_stack_free)> stack{
      pcre2_jit_stack_create(32 << 10, machine_stack_limit, nullptr), pcre2_jit_stack_free};
  const std::size_t* offsets = pcre2_get_ovector_pointer(match.get());

  Scratch() {
    pcre2_set_match_limit(context.get(), match_limit);
    pcre2_jit_stack_assign(context.get(), nullptr, stack.get());
  }
};

std::string describe(int error) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(error, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

std::uint32_t option_bit(char letter) {
  switch (letter) {
    case 'i': return PCRE2_CASELESS;
    case 'm': return PCRE2_MULTILINE;
    case 's': return PCRE2_DOTALL;
    case 'x': return PCRE2_EXTENDED;
    case 'u': return PCRE2_UTF;
    default: fail(ErrorCode{51108}, "invalid flag in regex options: {}", letter);
  }
}

PCRE2_SPTR bytes_of(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data()); }

}  // namespace

Regex::Regex(std::string_view pattern, std::string_view options) {
  std::uint32_t bits = PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C;
  for (const char letter : options) bits |= option_bit(letter);
  int error = 0;
  std::size_t offset = 0;
  pcre2_code* code = pcre2_compile(bytes_of(pattern), pattern.size(), bits, &error, &offset, nullptr);
  if (code == nullptr) fail(invalid_regex, "Regular expression is invalid: {}", describe(error));
  code_ = std::shared_ptr<pcre2_code>(code, pcre2_code_free);
  pcre2_pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &groups_);
  if (groups_ > most_groups) fail(invalid_regex, "Regular expression has more than {} groups", most_groups);
  std::size_t machine_code_size = 0;
  pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
  pcre2_pattern_info(code, PCRE2_INFO_JITSIZE, &machine_code_size);
  machine_code_ = machine_code_size > 0;
}

std::optional<Regex::Match> Regex::find(std::string_view subject, std::size_t from) const {
  thread_local Scratch scratch;
  const int found = (machine_code_ ? pcre2_jit_match : pcre2_match)(
      static_cast<const pcre2_code*>(code_.get()), bytes_of(subject), subject.size(), from, PCRE2_NO_UTF_CHECK,
      scratch.match.get(), scratch.context.get());
  if (found == PCRE2_ERROR_NOMATCH) return std::nullopt;
  if (found < 0) fail(ErrorCode{51156}, "Regular expression is too costly to match: {}", describe(found));
  return Match(scratch.offsets, static_cast<std::size_t>(found));
}

}  // namespace docfold
