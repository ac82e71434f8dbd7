#include "core/tree.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>

#include "core/number_text.h"

namespace punctuate {
namespace {

constexpr absl::string_view kSpace = " \t\r\n";
constexpr absl::string_view kWordEnds = " \t\r\n();";

class TreeParser {
 public:
  TreeParser(const v1::ProgramEncoding& encoding, absl::string_view text)
      : encoding_(encoding), text_(text) {}

  absl::StatusOr<Tree> Parse() {
    if (Next().empty()) return Refuse("it is empty");
    // No recursion, so that no program can overflow the stack.
    do {
      RETURN_IF_ERROR(token_ == ")" ? Close() : Add());
    } while (!Next().empty() && !open_.empty());
    if (!open_.empty()) {
      token_ = open_.back().bracket;
      return Refuse("this ( is never closed");
    }
    if (!token_.empty()) return Refuse(Quoted(), " comes after its end");
    return std::move(tree_);
  }

 private:
  struct Call {
    absl::string_view bracket;
    const v1::ProgramEncoding::Function* function;
    uint32_t arguments = 0;
  };

  absl::string_view Next() {
    size_t at = token_.end() - text_.begin();
    for (at = text_.find_first_not_of(kSpace, at); at < text_.size() && text_[at] == ';';) {
      at = text_.find_first_not_of(kSpace, text_.find('\n', at));
    }
    at = std::min(at, text_.size());
    const size_t end = std::max(text_.find_first_of(kWordEnds, at), at + 1);
    return token_ = text_.substr(at, end - at);
  }

  absl::Status Add() {
    if (!open_.empty() && ++open_.back().arguments > open_.back().function->arity()) {
      return WrongCount("more");
    }
    if (tree_.size() == encoding_.max_nodes()) {
      return Refuse("it has more than the limit of ", encoding_.max_nodes(), " nodes");
    }
    if (open_.size() == encoding_.max_depth()) {
      return Refuse("it is deeper than the limit of ", encoding_.max_depth());
    }
    if (token_ == "(") return Open();
    float& constant = tree_.emplace_back().constant;
    if (absl::SimpleAtof(token_, &constant) && std::isfinite(constant)) return absl::OkStatus();
    return Refuse(Quoted(), " is not a finite number",
                  absl::ascii_isalpha(token_[0]) ? "; a function needs a ( before it"
                                                 : ", written as in -12.5");
  }

  absl::Status Open() {
    const absl::string_view bracket = token_;
    const absl::string_view name = Next();
    for (int i = 0; i < encoding_.functions_size(); ++i) {
      if (!absl::EqualsIgnoreCase(encoding_.functions(i).name(), name)) continue;
      tree_.push_back({.function = i});
      open_.push_back({bracket, &encoding_.functions(i)});
      return absl::OkStatus();
    }
    const auto append = [](std::string* out, const auto& function) { *out += function.name(); };
    return Refuse(Quoted(), " is not one of the functions ",
                  absl::StrJoin(encoding_.functions(), ", ", append));
  }

  absl::Status Close() {
    if (open_.empty()) return Refuse("this ) closes nothing");
    if (open_.back().arguments < open_.back().function->arity()) {
      return WrongCount(absl::StrCat(open_.back().arguments));
    }
    open_.pop_back();
    return absl::OkStatus();
  }

  absl::Status WrongCount(absl::string_view given) const {
    const v1::ProgramEncoding::Function& function = *open_.back().function;
    return Refuse(function.name(), " takes ", function.arity(),
                  function.arity() == 1 ? " argument" : " arguments", ", not ", given);
  }

  std::string Quoted() const { return "'" + absl::Utf8SafeCHexEscape(token_.substr(0, 30)) + "'"; }

  template <typename... Parts>
  absl::Status Refuse(const Parts&... cause) const {
    const absl::string_view before = text_.substr(0, token_.begin() - text_.begin());
    return BadInput("line ", 1 + std::count(before.begin(), before.end(), '\n'), ", column ",
                    before.size() - before.rfind('\n'), " of the program: ", cause...);
  }

  const v1::ProgramEncoding& encoding_;
  const absl::string_view text_;
  absl::string_view token_ = text_.substr(0, 0);
  std::vector<Call> open_;
  Tree tree_;
};

// Calls `visit` with each node, its depth, and the number of calls that end with it.
template <typename Visit>
void WalkTree(const v1::ProgramEncoding& encoding, std::span<const Node> tree, const Visit& visit) {
  std::vector<int> lacking;
  for (const Node& node : tree) {
    const int depth = static_cast<int>(lacking.size()) + 1;
    int ended = 0;
    if (node.function != Node::kConstant) lacking.push_back(ArityOf(encoding, node));
    for (; node.function == Node::kConstant && !lacking.empty() && --lacking.back() == 0; ++ended) {
      lacking.pop_back();
    }
    visit(node, depth, ended);
  }
}

}  // namespace

size_t SubtreeEnd(const v1::ProgramEncoding& encoding, std::span<const Node> tree, size_t root) {
  for (int lacking = 1; lacking > 0; ++root) lacking += ArityOf(encoding, tree[root]) - 1;
  return root;
}

std::vector<int> DepthsOf(const v1::ProgramEncoding& encoding, std::span<const Node> tree) {
  std::vector<int> depths;
  WalkTree(encoding, tree, [&](const Node&, int depth, int) { depths.push_back(depth); });
  return depths;
}

absl::StatusOr<Tree> ParseTree(const v1::ProgramEncoding& encoding, absl::string_view text) {
  return TreeParser(encoding, text).Parse();
}

std::string TreeText(const v1::ProgramEncoding& encoding, std::span<const Node> tree) {
  std::string text;
  WalkTree(encoding, tree, [&](const Node& node, int depth, int ended) {
    if (depth > 1) text += ' ';
    text += node.function == Node::kConstant ? NumberText(node.constant)
                                             : "(" + encoding.functions(node.function).name();
    text.append(ended, ')');
  });
  return text;
}

}  // namespace punctuate
