// Controllers that are programs.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/status.h"
#include "punctuate/v1/world.pb.h"

namespace punctuate {

struct Node {
  static constexpr int kConstant = -1;

  bool operator==(const Node&) const = default;

  // An index into ProgramEncoding.functions.
  int function = kConstant;
  float constant = 0;
};

// In prefix order: each function is followed by its arguments, so a subtree is a range.
using Tree = std::vector<Node>;

inline int ArityOf(const v1::ProgramEncoding& encoding, const Node& node) {
  return node.function == Node::kConstant
             ? 0
             : static_cast<int>(encoding.functions(node.function).arity());
}

// One past the last node of the subtree that begins at `root`.
size_t SubtreeEnd(const v1::ProgramEncoding& encoding, std::span<const Node> tree, size_t root);

// The depth of each node. The root's is 1.
std::vector<int> DepthsOf(const v1::ProgramEncoding& encoding, std::span<const Node> tree);

// Reads an S-expression in any letter case, in which ';' begins a comment. Fails, with the line,
// the column and the cause, if it is malformed or past the encoding's limits.
absl::StatusOr<Tree> ParseTree(const v1::ProgramEncoding& encoding, absl::string_view text);

// On one line. ParseTree gives back the same tree.
std::string TreeText(const v1::ProgramEncoding& encoding, std::span<const Node> tree);

}  // namespace punctuate
