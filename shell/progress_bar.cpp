#include "shell/progress_bar.h"

#include <fmt/format.h>
#include <unistd.h>

namespace docfold::shell {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t bar_width = 24;
constexpr std::string_view erase_line = "\r\x1B[K";

struct Wording {
  std::string_view activity;
  std::string_view unit;
};

constexpr Wording wordings[] = {
    {"mapping", " documents"}, {"reducing", " values"}, {"committing", ""}, {"reading", "B"}, {"surveying", "B"}};

std::string rounded(double amount) {
  return amount >= 1e9   ? fmt::format("{:.1f}G", amount / 1e9)
         : amount >= 1e6 ? fmt::format("{:.1f}M", amount / 1e6)
         : amount >= 1e3 ? fmt::format("{:.0f}k", amount / 1e3)
                         : fmt::format("{:.0f}", amount);
}

}  // namespace

ProgressBar::ProgressBar() : enabled_(isatty(STDERR_FILENO) != 0) {}

void ProgressBar::show(const mr::WorkProgress& progress) {
  if (!enabled_) return;
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (!phase_) next_draw_ = now + 400ms;
  const bool new_phase = std::exchange(phase_, progress.phase) != progress.phase;
  if (new_phase) phase_start_ = now;
  if (now < next_draw_ && !(new_phase && visible_)) return;
  next_draw_ = now + 100ms;
  visible_ = true;

  const Wording wording = wordings[static_cast<std::size_t>(progress.phase)];
  const auto done = static_cast<double>(progress.done);
  const double rate = done / std::chrono::duration<double>(now - phase_start_).count();
  std::string line(wording.activity);
  if (progress.total > 0) {
    const double share = std::min(1.0, done / static_cast<double>(progress.total));
    line += fmt::format(" [{:<{}}] {:3.0f}%", std::string(static_cast<std::size_t>(share * bar_width), '#'), bar_width,
                        share * 100);
  } else if (done > 0) {
    line += fmt::format(" {}{}", rounded(done), wording.unit);
  }
  if (done > 0 && !new_phase) {
    line += fmt::format("  {}{}/s", rounded(rate), wording.unit);
    if (progress.total > progress.done)
      line += fmt::format("  {:.0f} s left", static_cast<double>(progress.total - progress.done) / rate);
  }
  fmt::print(stderr, "{}{}", erase_line, line);
}

void ProgressBar::clear() {
  if (!enabled_) return;
  const std::lock_guard lock(mutex_);
  if (std::exchange(visible_, false)) fmt::print(stderr, "{}", erase_line);
  phase_.reset();
}

}  // namespace docfold::shell
