#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>

#include "lib/bson/builder.h"
#include "lib/locale/collation.h"

namespace docfold::query {

class TextFields;

/// Gives `$$NOW` to an expression that is being compiled, or throws Error where that is not allowed.
using Clock = std::function<bson::Date()>;
/// Always gives the time of this call.
Clock stopped_clock();

/// A JavaScript function, for `$function` and `$accumulator`. Many threads may call it.
class ScriptFunction {
 public:
  virtual ~ScriptFunction() = default;

  /// Appends the result, tagged. Throws Error if the function throws.
  virtual void call(std::span<const bson::ValueView> arguments, Buffer& result) const = 0;
  /// Whether equal arguments always give equal results, and nothing else happens.
  virtual bool is_pure() const = 0;
};

/// Throws Error if the source is not a function.
using ScriptCompiler = std::function<std::shared_ptr<const ScriptFunction>(std::string_view source)>;

using SharedValue = std::shared_ptr<const bson::OwnedValue>;

/// What is fixed before a filter, an expression or an update is compiled. All the parts of one operation are compiled
/// with copies of one of these, and so agree on the time.
struct Constants {
  /// The variables of `let`, by name.
  std::map<std::string, SharedValue, std::less<>> named = {};
  /// It is also called for whatever else varies from run to run, such as `$rand`.
  Clock now = stopped_clock();
  locale::Collation collation = {};
  /// Empty where JavaScript is not allowed.
  ScriptCompiler scripts = {};
  /// What `$text` searches. Null where it is not allowed.
  std::shared_ptr<const TextFields> text_fields = {};
  /// Whether documents carry a score from `$text`: see text/score.h.
  bool has_text_score = false;

  /// Copies the value. Throws Error if the name is not one that a variable can have.
  void define(std::string_view name, bson::ValueView value);
  /// Defines the variables of a command's `let`, each of which may use those before it.
  void define_all(bson::View expressions);
};

/// Throws Error unless a user may give a variable this name.
void check_variable_name(std::string_view name);

}  // namespace docfold::query
