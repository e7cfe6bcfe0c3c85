#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "lib/base/interrupt.h"

struct editline;
struct history;

namespace docfold::shell {

/// Lines from standard input. On a terminal they can be edited, completed and recalled, through libedit.
class LineReader {
 public:
  struct Completion {
    /// How many bytes before the cursor belong to the word.
    std::size_t typed = 0;
    std::vector<std::string> words = {};
  };

  enum class Outcome { Line, Cancelled, End };

  /// `complete` gets the line up to the cursor.
  explicit LineReader(std::function<Completion(std::string_view)> complete);
  LineReader(const LineReader&) = delete;
  ~LineReader();

  bool is_terminal() const { return editor_ != nullptr; }

  /// The line has no line break. Ctrl-C cancels it.
  Outcome read(const std::string& prompt, std::string& line);
  /// What has arrived beyond the last line, as in a paste. It waits only a moment for it.
  std::string_view pending();
  /// Adds to the history, which is saved in ~/.docfold_history, where only its owner can read it.
  void remember(const std::string& entry);

 private:
  static LineReader& of(editline* editor);
  bool fill(int timeout_millis);
  /// False at the end of the input, or at Ctrl-C.
  bool wait_for(std::size_t bytes);
  int next_character(wchar_t& character);
  unsigned char complete();

  std::function<Completion(std::string_view)> complete_;
  editline* editor_ = nullptr;
  history* history_ = nullptr;
  std::string history_path_;
  std::string prompt_;
  std::string input_;
  std::size_t taken_ = 0;
  bool ended_ = false;
  Interrupt interrupt_;
};

}  // namespace docfold::shell
