// PCRE2, with its machine code where the system allows that.
//
// A Regex gives up at a limit on its steps. An InterruptibleRegex must not, and yet has to stop when it is told to.
// Callouts would slow every search, so it has two forms:
// 1. The quick code has none. It runs in stretches that PCRE2's own limits keep short, and polls between them.
// 2. A search that passes those limits goes on with the watched code, which has a callout at each checkpoint.
#include "lib/base/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <string>

#include "lib/base/fail.h"
#include "lib/base/text.h"

namespace docfold {
namespace {

constexpr std::uint32_t match_limit = 10'000'000;
constexpr std::uint32_t most_groups = 255;
constexpr std::size_t first_stack_size = 32 << 10;
constexpr std::size_t machine_stack_limit = 8 << 20;
// MongoDB gives these codes no names.
constexpr ErrorCode invalid_regex{51091};
constexpr ErrorCode invalid_regex_flag{51108};
constexpr ErrorCode costly_regex{51156};

// The quick code of an InterruptibleRegex may take this many steps from each of so many starts before it returns.
constexpr std::uint32_t quick_steps = 50'000;
constexpr std::size_t most_starts = 4096;
constexpr std::size_t fewest_starts = 64;
/// A step can read all the rest of the subject, so a long one gets fewer starts: about this many bytes' worth.
constexpr std::size_t bytes_between_polls = 1 << 29;
constexpr std::size_t watched_memory_limit = 512 << 20;
constexpr std::uint32_t deepest_parentheses = 1000;

template <auto Free>
using Deleter = std::integral_constant<decltype(Free), Free>;
using MatchData = std::unique_ptr<pcre2_match_data, Deleter<pcre2_match_data_free>>;

/// The limits of a search, and its stack, whose pages are touched only as they are needed.
struct Limits {
  std::unique_ptr<pcre2_match_context, Deleter<pcre2_match_context_free>> context{pcre2_match_context_create(nullptr)};
  std::unique_ptr<pcre2_jit_stack, Deleter<pcre2_jit_stack_free>> stack;

  Limits(std::uint32_t steps, std::size_t memory) : stack(pcre2_jit_stack_create(first_stack_size, memory, nullptr)) {
    pcre2_set_match_limit(context.get(), steps);
    pcre2_jit_stack_assign(context.get(), nullptr, stack.get());
  }
};

/// Room for the offsets of a match, for whichever pattern the thread is using.
struct Offsets {
  MatchData data;
  std::uint32_t groups = 0;
  const std::size_t* begin = nullptr;

  void reserve(std::uint32_t wanted) {
    if (data && groups >= wanted) return;
    data.reset(pcre2_match_data_create(wanted + 1, nullptr));
    groups = wanted;
    begin = pcre2_get_ovector_pointer(data.get());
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
    default: fail(invalid_regex_flag, "invalid flag in regex options: {}", letter);
  }
}

PCRE2_SPTR bytes_of(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data()); }

/// Returns whether there is machine code, which some systems forbid.
bool compile_machine_code(void* code) {
  std::size_t size = 0;
  pcre2_jit_compile(static_cast<pcre2_code*>(code), PCRE2_JIT_COMPLETE);
  pcre2_pattern_info(static_cast<pcre2_code*>(code), PCRE2_INFO_JITSIZE, &size);
  return size > 0;
}

int run(const void* code, bool machine_code, std::string_view subject, std::size_t from, const Offsets& offsets,
        const Limits& limits) {
  return (machine_code ? pcre2_jit_match : pcre2_match)(static_cast<const pcre2_code*>(code), bytes_of(subject),
                                                        subject.size(), from, PCRE2_NO_UTF_CHECK, offsets.data.get(),
                                                        limits.context.get());
}

[[noreturn]] void fail_too_costly(int error) {
  fail(costly_regex, "Regular expression is too costly to match: {}", describe(error));
}

/// Serves `checkpoint`, which is callout 0, and `require_progress`. A positive result makes PCRE2 backtrack.
int on_callout(pcre2_callout_block* block, void* interrupt) {
  if (block->callout_number == 0) return static_cast<const Interrupt*>(interrupt)->fired() ? PCRE2_ERROR_CALLOUT : 0;
  const PCRE2_SIZE* group = block->offset_vector + std::size_t{2} * block->capture_last;
  return group[0] == group[1] ? 1 : 0;
}

struct QuickScratch {
  Offsets offsets;
  Limits limits{quick_steps, machine_stack_limit};

  QuickScratch() { pcre2_set_callout(limits.context.get(), on_callout, nullptr); }
};

/// Tries a few starts at a time. Leaves `from` at the first of those that it tried last.
[[gnu::noinline]] int run_in_stretches(const void* code, bool machine_code, std::string_view subject, std::size_t& from,
                                       QuickScratch& quick, const Interrupt& interrupt) {
  while (subject.size() - from > most_starts) {
    std::size_t last_start =
        from + std::clamp(bytes_between_polls / (subject.size() - from), fewest_starts, most_starts);
    while (is_continuation_byte(subject[last_start])) --last_start;
    pcre2_set_offset_limit(quick.limits.context.get(), last_start);
    const int found = run(code, machine_code, subject, from, quick.offsets, quick.limits);
    pcre2_set_offset_limit(quick.limits.context.get(), PCRE2_UNSET);
    if (found != PCRE2_ERROR_NOMATCH) return found;
    interrupt.check();
    from = last_start;
  }
  return run(code, machine_code, subject, from, quick.offsets, quick.limits);
}

[[gnu::cold]] int run_watched(const void* code, std::string_view subject, std::size_t from, const Offsets& offsets,
                              const Interrupt& interrupt) {
  const Limits limits(UINT32_MAX, watched_memory_limit);
  pcre2_set_heap_limit(limits.context.get(), watched_memory_limit >> 10);
  pcre2_set_depth_limit(limits.context.get(), UINT32_MAX);
  pcre2_set_callout(limits.context.get(), on_callout, const_cast<Interrupt*>(&interrupt));
  const int found = run(code, false, subject, from, offsets, limits);  // it finds any machine code itself
  interrupt.check();
  return found;
}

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
  machine_code_ = compile_machine_code(code);
}

std::optional<Regex::Match> Regex::find(std::string_view subject, std::size_t from) const {
  thread_local const Limits limits(match_limit, machine_stack_limit);
  thread_local Offsets offsets;
  offsets.reserve(most_groups);
  const int found = run(code_.get(), machine_code_, subject, from, offsets, limits);
  if (found == PCRE2_ERROR_NOMATCH) return std::nullopt;
  if (found < 0) fail_too_costly(found);
  return Match(offsets.begin, static_cast<std::size_t>(found));
}

InterruptibleRegex::InterruptibleRegex(std::string pattern, bool anchored)
    : pattern_(std::move(pattern)),
      anchored_(anchored),
      code_(compile(pattern_)),
      machine_code_(compile_machine_code(code_.get())) {
  pcre2_pattern_info(static_cast<pcre2_code*>(code_.get()), PCRE2_INFO_CAPTURECOUNT, &groups_);
}

std::shared_ptr<void> InterruptibleRegex::compile(std::string_view pattern) const {
  const std::unique_ptr<pcre2_compile_context, Deleter<pcre2_compile_context_free>> context(
      pcre2_compile_context_create(nullptr));
  pcre2_set_compile_extra_options(context.get(), PCRE2_EXTRA_ALLOW_SURROGATE_ESCAPES);
  pcre2_set_parens_nest_limit(context.get(), deepest_parentheses);
  const std::uint32_t bits = PCRE2_UTF | (anchored_ ? PCRE2_ANCHORED : PCRE2_USE_OFFSET_LIMIT);
  int error = 0;
  std::size_t offset = 0;
  pcre2_code* code = pcre2_compile(bytes_of(pattern), pattern.size(), bits, &error, &offset, context.get());
  if (code == nullptr) fail(invalid_regex, "{}", describe(error));
  return std::shared_ptr<pcre2_code>(code, pcre2_code_free);
}

const void* InterruptibleRegex::watched_code() const {
  const std::scoped_lock lock(compiling_);
  if (watched_code_) return watched_code_.get();
  std::string pattern = pattern_;
  for (std::size_t at = pattern.find(checkpoint); at != std::string::npos; at = pattern.find(checkpoint, at))
    pattern.replace(at, checkpoint.size(), "(?C)");
  watched_code_ = compile(pattern);
  compile_machine_code(watched_code_.get());
  return watched_code_.get();
}

std::optional<Regex::Match> InterruptibleRegex::find(std::string_view subject, std::size_t from,
                                                     const Interrupt& interrupt) const {
  assert(from <= subject.size());
  thread_local QuickScratch quick;
  quick.offsets.reserve(groups_);
  if (interrupt.fired()) interrupt.check();
  int found = anchored_ || subject.size() - from <= most_starts
                  ? run(code_.get(), machine_code_, subject, from, quick.offsets, quick.limits)
                  : run_in_stretches(code_.get(), machine_code_, subject, from, quick, interrupt);
  if (found < 0 && found != PCRE2_ERROR_NOMATCH)
    found = run_watched(watched_code(), subject, from, quick.offsets, interrupt);
  if (found == PCRE2_ERROR_NOMATCH) return std::nullopt;
  if (found < 0) fail_too_costly(found);
  return Regex::Match(quick.offsets.begin, static_cast<std::size_t>(found));
}

}  // namespace docfold
