#include "shell/line_reader.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <histedit.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "lib/base/text.h"
#include "shell/interrupts.h"

namespace docfold::shell {
namespace {

constexpr int history_size = 1000;
/// The parts of one paste come closer together than this, and keystrokes do not.
constexpr int paste_gap_millis = 5;
constexpr int interrupt_poll_millis = 50;

}  // namespace

LineReader::LineReader(std::function<Completion(std::string_view)> complete) : complete_(std::move(complete)) {
  if (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0) return;
  HistEvent event;
  history_ = history_init();
  ::history(history_, &event, H_SETSIZE, history_size);
  ::history(history_, &event, H_SETUNIQUE, 1);
  if (const char* home = std::getenv("HOME")) {
    history_path_ = std::string(home) + "/.docfold_history";
    ::history(history_, &event, H_LOAD, history_path_.c_str());
  }
  editor_ = el_init("docfold", stdin, stdout, stderr);
  el_set(editor_, EL_CLIENTDATA, this);
  el_set(editor_, EL_EDITOR, "emacs");
  el_set(editor_, EL_HIST, ::history, history_);
  el_set(editor_, EL_PROMPT, +[](EditLine* editor) { return of(editor).prompt_.data(); });
  el_set(
      editor_, EL_GETCFN, +[](EditLine* editor, wchar_t* character) { return of(editor).next_character(*character); });
  el_set(
      editor_, EL_ADDFN, "complete", "Complete a name",
      +[](EditLine* editor, int /*key*/) { return of(editor).complete(); });
  for (const auto& [key, action] : {std::pair("^I", "complete"),
                                    {"^R", "em-inc-search-prev"},
                                    {"^W", "ed-delete-prev-word"},
                                    {"\033[3~", "ed-delete-next-char"}}) {
    el_set(editor_, EL_BIND, key, action, nullptr);
  }
}

LineReader::~LineReader() {
  if (editor_ == nullptr) return;
  el_end(editor_);
  history_end(history_);
}

LineReader& LineReader::of(EditLine* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return *static_cast<LineReader*>(self);
}

bool LineReader::fill(int timeout_millis) {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  if (ended_ || poll(&input, 1, timeout_millis) <= 0) return false;
  std::array<char, 16 << 10> bytes;
  const ssize_t got = ::read(STDIN_FILENO, bytes.data(), bytes.size());
  ended_ = got <= 0;
  if (!ended_) input_.erase(0, std::exchange(taken_, 0)).append(bytes.data(), static_cast<std::size_t>(got));
  return !ended_;
}

bool LineReader::wait_for(std::size_t bytes) {
  while (input_.size() - taken_ < bytes && !ended_ && !interrupt_.fired()) fill(interrupt_poll_millis);
  return input_.size() - taken_ >= bytes;
}

int LineReader::next_character(wchar_t& character) {
  if (!wait_for(1) ||
      !wait_for(static_cast<std::size_t>(std::clamp(std::countl_one(static_cast<std::uint8_t>(input_[taken_])), 1, 4))))
    return 0;
  character = static_cast<wchar_t>(take_code_point(input_, taken_));
  return 1;
}

std::string_view LineReader::pending() {
  while (input_.find_first_not_of(" \t\r\n", taken_) == std::string::npos && fill(paste_gap_millis)) {
  }
  return std::string_view(input_).substr(taken_);
}

unsigned char LineReader::complete() {
  const LineInfo* line = el_line(editor_);
  const std::string_view before(line->buffer, line->cursor);
  constexpr const char* indent = "  ";
  const auto insert = [this](const char* text) {
    el_insertstr(editor_, text);
    return CC_REFRESH;
  };
  if (!pending().empty() && (before.empty() || !(is_letter(before.back()) || before.back() == '.')))
    return insert(indent);  // pasted
  const Completion found = complete_(before);
  if (found.words.empty())
    return before.find_first_not_of(' ') == std::string_view::npos ? insert(indent) : CC_REFRESH_BEEP;
  std::string common = found.words.front();
  for (const std::string& word : found.words) common.erase(std::ranges::mismatch(common, word).in1, common.end());
  while (!is_utf8(common)) common.pop_back();
  if (common.size() > found.typed) return insert(common.c_str() + found.typed);
  if (found.words.size() == 1) return CC_REFRESH;
  fmt::print("\n{}\n", fmt::join(found.words, "  "));
  return CC_REDISPLAY;
}

LineReader::Outcome LineReader::read(const std::string& prompt, std::string& line) {
  interrupt_ = next_interrupt();
  std::fflush(stdout);
  if (!is_terminal()) {
    std::size_t end = 0;
    while ((end = input_.find('\n', taken_)) == std::string::npos && wait_for(input_.size() - taken_ + 1)) {
    }
    line = input_.substr(taken_, end - taken_);
    taken_ += std::min(line.size() + 1, input_.size() - taken_);
    return interrupt_.fired() || (line.empty() && end == std::string::npos) ? Outcome::End : Outcome::Line;
  }
  prompt_ = prompt;
  int count = 0;
  const char* edited = el_gets(editor_, &count);
  if (interrupt_.fired() || edited == nullptr || count <= 0) {
    std::fputs(interrupt_.fired() ? "^C\n" : "\n", stdout);
    el_reset(editor_);
    return interrupt_.fired() ? Outcome::Cancelled : Outcome::End;
  }
  line = edited;
  if (line.ends_with('\n')) line.pop_back();
  return Outcome::Line;
}

void LineReader::remember(const std::string& entry) {
  if (!is_terminal()) return;
  HistEvent event;
  ::history(history_, &event, H_ENTER, entry.c_str());
  if (history_path_.empty()) return;
  // libedit sets the mode only after it has created the file.
  if (const int created = ::open(history_path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600); created >= 0)
    ::close(created);
  ::history(history_, &event, H_SAVE, history_path_.c_str());
}

}  // namespace docfold::shell
