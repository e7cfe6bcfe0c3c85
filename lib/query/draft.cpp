#include "lib/query/draft.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/query/path.h"

namespace docfold::query {
namespace {

using bson::Type;

constexpr std::size_t most_padding = 1'500'000;

}  // namespace

bool Draft::can_hold(const std::string& part) const {
  return value_.is(Type::Document) || (value_.is(Type::Array) && array_position(part));
}

Draft* Draft::child(const std::string& part) {
  if (!std::exchange(unpacked_, true)) {
    for (const bson::Element& element : value_.as_document())
      children_.emplace_back(element.value, std::string(element.name));
  }
  if (value_.is(Type::Array)) {
    const std::size_t position = array_position(part).value_or(SIZE_MAX);
    return position < children_.size() ? &children_[position] : nullptr;
  }
  const auto found = std::ranges::find(children_, part, &Draft::name_);
  return found != children_.end() ? &*found : nullptr;
}

Draft* Draft::find(Parts path, bool* blocked, bool* through_array) {
  if (path.empty()) return this;
  if (through_array != nullptr) *through_array |= value_.is(Type::Array);
  if (blocked != nullptr) *blocked = !can_hold(path[0]);
  Draft* next = can_hold(path[0]) ? child(path[0]) : nullptr;
  return next != nullptr ? next->find(path.subspan(1), blocked, through_array) : nullptr;
}

void Draft::set(Parts path, bson::ValueView value) {
  if (path.empty()) {
    Buffer copy(value.payload());
    value_ = bson::ValueView(value.type(), copy.data());
    own_bytes_ = std::move(copy);
    unpacked_ = false;
    children_.clear();
    return;
  }
  if (!can_hold(path[0]))
    fail(ErrorCode::PathNotViable, "Cannot create field '{}' in '{}', which is of type {}", path[0], name_,
         type_name(value_.type()));
  Draft* next = child(path[0]);
  if (next == nullptr) {
    const std::size_t position = value_.is(Type::Array) ? array_position(path[0]).value_or(0) : children_.size();
    if (position - children_.size() > most_padding)
      fail(ErrorCode{34}, "can't backfill more than {} elements", most_padding);
    children_.resize(position, Draft(bson::ValueView(Type::Null)));
    next = &children_.emplace_back(bson::View().value(), path[0]);
  }
  next->set(path.subspan(1), value);
}

void Draft::unset(Parts path) {
  Draft* target = find(path);
  if (target == nullptr) return;
  Draft& parent = *find(path.first(path.size() - 1));
  if (parent.value_.is(Type::Array)) {
    target->set({}, bson::ValueView(Type::Null));
  } else {
    parent.children_.erase(parent.children_.begin() + (target - parent.children_.data()));
  }
}

Type Draft::write(Buffer& out) const {
  if (!unpacked_) return bson::write(out, value_);
  bson::Builder builder(out);
  for (const Draft& part : children_) {
    const auto content = [&part](Buffer& to) { return part.write(to); };
    if (value_.is(Type::Array)) {
      builder.push(content);
    } else {
      builder.add(part.name_, content);
    }
  }
  builder.finish();
  return value_.type();
}

bson::ValueView Draft::value() {
  if (unpacked_) set({}, bson::make_value([this](Buffer& out) { return write(out); }).get());
  return value_;
}

}  // namespace docfold::query
