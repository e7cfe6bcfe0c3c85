#include "lib/bson/builder.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/base/text.h"

namespace docfold::bson {

Type write(Buffer& out, Binary binary) {
  out.append_number(static_cast<std::uint32_t>(binary.bytes.size()));
  out.append_number(binary.subtype);
  out.append(binary.bytes);
  return Type::Binary;
}

Type write(Buffer& out, RegularExpression regex) {
  if (!is_ascii(regex.options)) fail(ErrorCode::BadValue, "the options of a regular expression must be ASCII");
  std::string options(regex.options);
  std::ranges::sort(options);
  for (const std::string_view text : {regex.pattern, std::string_view(options)}) {
    if (text.contains('\0')) fail(ErrorCode::BadValue, "a regular expression cannot hold a NUL");
    out.append(text);
    out.push('\0');
  }
  return Type::Regex;
}

Type write(Buffer& out, Code code, View scope) {
  out.append_number(
      static_cast<std::uint32_t>(length_size + (length_size + code.text.size() + 1) + scope.bytes().size()));
  write(out, code);
  write(out, scope);
  return Type::CodeWithScope;
}

}  // namespace docfold::bson
