// Prints the core tree as ES5.
//
// `let` and `const` become `var` under a unique name. Where a closure captures one inside a loop, the block keeps its
// variables in a "box", an object made afresh on each pass, and each closure is tied to the boxes that are current.
// Loops stay loops, so `break`, `return`, `this` and `arguments` need no special care.
#include "lib/js/syntax/lower.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <span>
#include <unordered_map>
#include <utility>

#include "lib/base/text.h"
#include "lib/js/standard/number.h"
#include "lib/js/standard/unicode.h"
#include "lib/js/syntax/operand_order.h"

namespace docfold::js {
namespace {

/// In runtime/support.js.
std::string_view function_for(Intrinsic intrinsic) {
  constexpr std::string_view names[] = {"",        "string",    "rest",      "toArray", "omit",      "method",
                                        "inherit", "inherited", "construct", "await",   "fulfilled", "rejected"};
  assert(static_cast<std::size_t>(intrinsic) < std::size(names) && "a rewritten reducer is never lowered");
  return names[static_cast<std::size_t>(intrinsic)];
}

bool is_boxed(const Binding* binding) { return binding->per_iteration && binding->captured; }
bool is_spread(const Node* node) { return node->is(Kind::Spread); }

Origin origin_of(const Node* node) {
  return {node->position, node->span, node->is_access() ? node->object()->span : Span{}};
}

/// `__proto__: value`, whose key is not in brackets. In a shorthand or a method, the value starts where the key does.
bool sets_prototype(const Node* member) {
  if (!member->is(Kind::Property) || member->accessor != Accessor::None ||
      !member->key()->is(Kind::String, "__proto__"))
    return false;
  return member->key()->span.begin == member->span.begin && member->value()->span.begin != member->span.begin;
}

/// ES5 cannot say these in an object literal.
bool needs_helper(const Node* member) {
  return is_spread(member) || member->accessor != Accessor::None || sets_prototype(member);
}

class Es5Printer {
 public:
  Es5Printer(const Tree& tree, const std::set<std::string>& constants)
      : tree_(tree), constants_(constants), operand_order_(tree) {}

  Lowered print() && {
    out_.source = tree_.source();
    out_.origins.emplace_back();
    function_body(tree_.script);
    return std::move(out_);
  }

 private:
  /// Prints text, and nodes as expressions.
  void put(const auto&... parts) { (put_one(parts), ...); }
  void put_one(std::string_view text) { out_.code += text; }
  void put_one(const Node* node) { expression(node); }
  void put_one(Origin origin) {
    out_.code += '\n';
    out_.origins.push_back(origin);
  }

  void list(Nodes nodes, const auto& print_one) {
    for (const Node* const& node : nodes) {
      if (&node != nodes.data()) put(",");
      print_one(node);
    }
  }
  void list(Nodes nodes) {
    list(nodes, [this](const Node* node) { expression(node); });
  }

  void string(std::string_view text) {
    put("\"");
    for (const char16_t unit : to_utf16(text)) {
      const bool plain = unit >= ' ' && unit < 0x7F && unit != '"' && unit != '\\';
      out_.code += plain ? std::string(1, static_cast<char>(unit)) : fmt::format("\\u{:04x}", int{unit});
    }
    put("\"");
  }

  // Variables.

  const std::string& generated_name(const void* owner, std::string_view hint) {
    std::string& name = generated_names_[owner];
    if (name.empty()) name = unique_name(hint);
    return name;
  }

  std::string name_of(const Binding* binding) {
    if (is_boxed(binding)) return generated_name(binding->scope, "box") + ".$" + binding->name;
    if (binding->kind == Binding::Kind::Arguments && binding->captured) return "__docfold_arguments";
    const bool in_block = binding->is_lexical() && binding->scope != binding->function;
    return in_block ? generated_name(binding, binding->name) : binding->name;
  }

  /// The start of one entry of a `var` list. The value comes next.
  std::string declarator(const Binding* binding) {
    return (is_boxed(binding) ? "__docfold_void=" : "") + name_of(binding) + "=";
  }

  /// Prints the start of a `var` list that sets up the scope's variables. Call `leave` at the scope's end.
  void enter(const Node* scope) {
    put("var __docfold_void");
    if (std::ranges::any_of(scope->declares, is_boxed))
      put(",", boxes_.emplace_back(generated_name(scope, "box")), "={}");
    for (const Binding* binding : scope->declares) {
      if (binding->checked) put(",", declarator(binding), "__docfold.unset");
    }
  }

  void leave(const Node* scope) {
    if (std::ranges::any_of(scope->declares, is_boxed)) boxes_.pop_back();
  }

  void read(const Node* identifier) {
    const Origin origin{identifier->position};
    if (!identifier->checked) return put(origin, name_of(identifier->binding));
    put("__docfold.ready(", name_of(identifier->binding), ",\"", identifier->text, "\"", origin, ")");
  }

  /// Prints an assignment or an update, given the text before and after its target.
  void modify(const Node* target, std::string_view before, const auto&... after) {
    if (!target->is(Kind::Identifier)) return put("(", before, target, after..., ")");
    put("(");
    if (target->checked) put(target, ",");
    if (target->binding->kind == Binding::Kind::Const || (target->is_global() && constants_.contains(target->text))) {
      put("__docfold.constant(\"", target->text, "\"", Origin{target->position}, "),");
    }
    put(before, Origin{target->position}, name_of(target->binding), after..., ")");
  }

  // Expressions. Each prints so that it can stand wherever an operand can.

  void expression(const Node* node) {
    switch (node->kind) {
      case Kind::Number: return put("(", std::isinf(node->number) ? "1e999" : number_to_string(node->number), ")");
      case Kind::String: return string(node->text);
      case Kind::Regex: return put("(", Origin{node->position}, "/", node->text, "/", node->regex_flags(), ")");
      case Kind::True: return put("true");
      case Kind::False: return put("false");
      case Kind::Null: return put("null");
      case Kind::This: return put(function_->arrow ? "__docfold_this" : "this");
      case Kind::Identifier: return read(node);
      case Kind::Array: return array(node->items());
      case Kind::Object: return object(node->members());
      case Kind::Function: return closure(node);
      case Kind::Unary: return put("(", spelling(node->op), " ", node->operand(), ")");
      case Kind::Update:
        return modify(node->target(), node->prefix ? spelling(node->op) : "", node->prefix ? "" : spelling(node->op));
      case Kind::Assign:
        return modify(node->target(), "", spelling(node->op), "=(", node->value(), origin_of(node->target()), ")");
      case Kind::Binary:
      case Kind::Logical: return enclosed("(", [&] { operation(node); }, ")");
      case Kind::Conditional: return put("(", node->test(), "?", node->consequent(), ":", node->alternate(), ")");
      case Kind::Call:
      case Kind::New: return call(node);
      case Kind::Member:
      case Kind::Index:
        put(node->object(), "[");
        key(node);
        return put(origin_of(node), "]");
      case Kind::Sequence: return enclosed("(", [&] { list(node->items()); }, ")");
      case Kind::Intrinsic:
        put("__docfold.", function_for(node->intrinsic), "(", node->is(Intrinsic::Rest) ? "arguments," : "");
        list(node->arguments());
        return put(Origin{node->position}, ")");
      default: return put("(void 0)");
    }
  }

  void enclosed(std::string_view before, const auto& print_inside, std::string_view after) {
    put(before);
    print_inside();
    put(after);
  }

  void key(const Node* access) {
    if (access->is(Kind::Member)) return string(access->text);
    expression(access->key());
  }

  /// Prints an operand that has to keep its value while `later` runs. The value of an assignment is a copy.
  void early_operand(const Node* operand, std::span<const Node* const> later) {
    if (operand_order_.needs_copy(operand, later, function_)) return put("(__docfold_void=", operand, ")");
    put(operand);
  }

  void operation(const Node* node) {
    const Node* left = node->left();
    if (node->op == Operator::Coalesce)
      return put("(", node->temporary(), "=", left, ")!=null?", node->temporary(), ":", node->right());
    if (node->op == Operator::Add && left->is(Kind::Binary, Operator::Add)) {
      operation(left);  // a long sum must not become as many nested parentheses
    } else {
      early_operand(left, std::array{node->right()});
    }
    put(" ", spelling(node->op), " ", node->right());
  }

  void array(Nodes items) {
    if (std::ranges::any_of(items, is_spread)) return array_in_parts(items);
    put("[");
    for (const Node* item : items) {
      if (!item->is(Kind::Hole)) put(item);
      put(",");
    }
    put("]");
  }

  /// Appends the last part to all before it, so that a spread is copied before the next item can change its source.
  void array_in_parts(Nodes items) {
    const Node* last = items.back();
    put("__docfold_append(");
    if (is_spread(last)) {
      array(items.first(items.size() - 1));
      put(",__docfold.toArray(", last->operand(), Origin{last->position}, ")");
    } else {
      const auto plain =
          static_cast<std::size_t>(std::find_if(items.rbegin(), items.rend(), is_spread) - items.rbegin());
      array(items.first(items.size() - plain));
      put(",");
      array(items.last(plain));
    }
    put(")");
  }

  void object(Nodes members) {
    const bool in_parts = std::ranges::any_of(members, needs_helper);
    put(in_parts ? "__docfold.object({" : "({");
    for (const Node* member : members) {
      if (is_spread(member)) {
        put("},__docfold.omit(", member->operand(), "),{");
      } else if (sets_prototype(member)) {
        put("},__docfold.parent(", member->value(), "),{");
      } else if (needs_helper(member)) {
        put("},__docfold.accessor(", member->key(), ",\"", spelling(member->accessor), "\",", member->value(), "),{");
      } else {
        const bool is_computed = !member->key()->is(Kind::String);
        put(is_computed ? "[" : "", member->key(), is_computed ? "]:" : ":", member->value(), ",");
      }
    }
    put("})");
  }

  void call(const Node* node) {
    const Node* callee = node->callee();
    const Nodes arguments = node->arguments();
    const Origin origin{node->position, callee->span, origin_of(callee).object};
    if (std::ranges::none_of(arguments, is_spread)) {
      const bool hide_box = callee->is(Kind::Identifier) && is_boxed(callee->binding);
      put(node->is(Kind::New) ? "(new(" : "((", hide_box ? "0," : "", callee, ")(");
      list(arguments);
      return put(origin, "))");
    }
    if (node->is(Kind::New)) {
      put("Reflect.construct(", callee, ",");
    } else if (callee->is_access()) {
      put("__docfold.invoke(__docfold.lookUp(", callee->object(), ",");
      key(callee);
      put(origin_of(callee), "),");
    } else {
      put("Reflect.apply(", callee, ",void 0,");
    }
    array(arguments);
    put(origin, ")");
  }

  void closure(const Node* node) {
    std::string boxes;
    for (const std::string& box : boxes_) boxes += (boxes.empty() ? "" : ",") + box;
    put(boxes.empty() ? "(" : "(function(" + boxes + "){return ");
    function(node, node->declaration ? "" : node->text);
    put(boxes.empty() ? ")" : "})(" + boxes + ")");
  }

  void function(const Node* node, std::string_view name) {
    put("function ", name, "(");
    list(node->parameters(), [this](const Node* parameter) { put(parameter->text); });
    put("){");
    function_body(node);
    put(Origin{node->position, node->span}, ";}");
  }

  void function_body(const Node* node) {
    const Node* outer = std::exchange(function_, node);
    std::vector<std::string> outer_boxes = std::exchange(boxes_, {});
    if (node->strict) put("\"use strict\";");
    enter(node);
    if (node->arrow_uses_this) put(",__docfold_this=this");
    for (const Binding* binding : node->declares) {
      if (binding->kind == Binding::Kind::Arguments && binding->captured) put(",__docfold_arguments=arguments");
    }
    put(";");
    for (const Node* next : node->statements()) {
      const Node* value = next->is(Kind::Declare) ? next->declarators().front()->value() : nullptr;
      if (value != nullptr && value->declaration) {
        function(value, value->text);
      } else {
        statement(next);
      }
    }
    boxes_ = std::move(outer_boxes);
    function_ = outer;
  }

  // Statements.

  void statement(const Node* node) {
    if (node == nullptr) return put(";");
    switch (node->kind) {
      case Kind::Block: return scoped(node, [&] { statements(node->statements()); });
      case Kind::Declare: return enclosed("var __docfold_void", [&] { declarators(node); }, ";");
      case Kind::If: return if_statement(node);
      case Kind::For: return for_loop(node);
      case Kind::ForIn:
      case Kind::ForOf: return iteration(node);
      case Kind::DoWhile:
        enclosed("do{", [&] { statement(node->body()); }, "}");
        return put("while(", node->test(), ");");
      case Kind::Return:
        if (node->expression() == nullptr) return put("return;");
        return put("return(", node->expression(), ");");
      case Kind::Break: return put("break ", node->text, ";");
      case Kind::Continue: return put("continue ", node->text, ";");
      case Kind::Throw: return put("throw(", node->expression(), Origin{node->position}, ");");
      case Kind::Try: return try_statement(node);
      case Kind::Switch: return scoped(node, [&] { switch_statement(node); });
      case Kind::Labeled: return introduced(node->body(), node->text, ":");
      case Kind::With: return introduced(node->body(), "with(", node->object(), ")");
      default: return put(node->expression(), ";");
    }
  }

  /// Prints a statement after its introduction.
  void introduced(const Node* body, const auto&... introduction) {
    put(introduction...);
    statement(body);
  }

  void statements(Nodes nodes) {
    for (const Node* node : nodes) statement(node);
  }

  void scoped(const Node* scope, const auto& print_inside) {
    enclosed("{", [&] { enter(scope); }, ";");
    print_inside();
    leave(scope);
    put("}");
  }

  void declarators(const Node* declaration) {
    for (const Node* entry : declaration->declarators()) {
      const Binding* variable = entry->target()->binding;
      if (entry->value() != nullptr) {
        put(",", declarator(variable), entry->value());
      } else {
        put(",", declaration->is(Keyword::Var) ? name_of(variable) : declarator(variable) + "void 0");
      }
    }
  }

  void if_statement(const Node* node) {
    introduced(node->consequent(), "if(", node->test(), "){");
    put("}");
    if (node->alternate() != nullptr) introduced(node->alternate(), "else ");
  }

  void for_loop(const Node* node) {
    put("for(");
    enter(node);
    if (const Node* start = node->start(); start != nullptr && start->is(Kind::Declare)) {
      declarators(start);
    } else if (start != nullptr) {
      put(",__docfold_void=", start->expression());
    }
    put(";");
    if (node->test() != nullptr) put(node->test());
    put(";");
    const bool boxed = std::ranges::any_of(node->declares, is_boxed);
    if (boxed) put(boxes_.back(), "=__docfold.omit(", boxes_.back(), ")", node->step() != nullptr ? "," : "");
    if (node->step() != nullptr) put(node->step());
    introduced(node->body(), ")");
    leave(node);
  }

  void iteration(const Node* node) {
    std::string item = unique_name("at");
    if (node->is(Kind::ForIn)) {
      put("for(var ", item, " in ", node->subject(), ")");
    } else {
      const std::string steps = unique_name("steps");
      put("for(var ", steps, "=__docfold.steps(", node->subject(), Origin{node->subject()->position}, "),");
      put(fmt::format("{0}=0;{0}<{1}.length||__docfold.pull({1});{0}++)", item, steps));
      item = steps + "[" + item + "]";
    }
    scoped(node, [&] {
      if (node->head()->is(Kind::Declare)) {
        put("var ", declarator(node->variable()->binding), item);
      } else {
        modify(node->head(), "", "=", item);
      }
      introduced(node->body(), ";");
    });
  }

  void try_statement(const Node* node) {
    introduced(node->body(), "try");
    if (const Node* handler = node->handler()) introduced(handler->body(), "catch(", handler->variable()->text, ")");
    if (node->finalizer() != nullptr) introduced(node->finalizer(), "finally");
  }

  void switch_statement(const Node* node) {
    std::vector<const Node*> tests;
    for (const Node* clause : node->cases()) {
      if (clause->test() != nullptr) tests.push_back(clause->test());
    }
    enclosed("switch(", [&] { early_operand(node->subject(), tests); }, "){");
    for (const Node* clause : node->cases()) {
      if (clause->test() != nullptr) {
        put("case ", clause->test(), ":");
      } else {
        put("default:");
      }
      statements(clause->statements());
    }
    put("}");
  }

  const Tree& tree_;
  const std::set<std::string>& constants_;
  OperandOrder operand_order_;
  Lowered out_;
  const Node* function_ = nullptr;
  /// The boxes of the scopes around the current node, within its function.
  std::vector<std::string> boxes_;
  std::unordered_map<const void*, std::string> generated_names_;
};

}  // namespace

Lowered lower(const Tree& tree, const std::set<std::string>& constants) { return Es5Printer(tree, constants).print(); }

}  // namespace docfold::js
