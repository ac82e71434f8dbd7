#include "learner/search/trees.h"

#include <algorithm>
#include <cmath>

#include "learner/search/roulette.h"

namespace punctuate {
namespace {

// To about a thousandth of the range, which keeps programs readable.
Node DrawConstant(const v1::ProgramEncoding& encoding, Random& random) {
  const double least = encoding.least_constant();
  const double greatest = encoding.greatest_constant();
  const double scale = std::pow(10, 3 - std::floor(std::log10(std::max(greatest - least, 1e-9))));
  const double value = std::round(random.Uniform(least, greatest) * scale) / scale;
  return {.constant = static_cast<float>(std::clamp(value, least, greatest))};
}

size_t DrawCrossoverPoint(const v1::ProgramEncoding& encoding, const Tree& tree, Random& random) {
  std::vector<double> weights;
  weights.reserve(tree.size());
  for (const int depth : DepthsOf(encoding, tree)) weights.push_back(1.0 / depth);
  return Roulette(weights).Spin(random);
}

Tree Graft(const v1::ProgramEncoding& encoding, std::span<const Node> stock, size_t at,
           std::span<const Node> donor, size_t from) {
  Tree tree;
  for (const auto part :
       {stock.first(at), donor.first(SubtreeEnd(encoding, donor, from)).subspan(from),
        stock.subspan(SubtreeEnd(encoding, stock, at))}) {
    tree.insert(tree.end(), part.begin(), part.end());
  }
  return tree;
}

bool IsWithinLimits(const v1::ProgramEncoding& encoding, const Tree& tree) {
  const std::vector<int> depths = DepthsOf(encoding, tree);
  return tree.size() <= encoding.max_nodes() &&
         std::cmp_less_equal(*std::max_element(depths.begin(), depths.end()), encoding.max_depth());
}

}  // namespace

Tree DrawTree(const v1::ProgramEncoding& encoding, bool full, uint32_t max_nodes,
              uint32_t max_depth, Random& random) {
  constexpr int kMostTries = 1000;
  max_nodes = std::min(max_nodes, encoding.max_nodes());
  max_depth = std::min(max_depth, encoding.max_depth());
  for (int tries = 0; max_depth >= 2 && tries < kMostTries; ++tries) {
    const int leaf_depth = 2 + random.Below(max_depth - 1);
    Tree tree;
    // The depths of the nodes still to be drawn, the next one last.
    std::vector<int> open = {1};
    while (!open.empty() && tree.size() + open.size() <= max_nodes) {
      const int depth = open.back();
      open.pop_back();
      const int functions = encoding.functions_size();
      const int drawn =
          depth == leaf_depth ? functions : random.Below(functions + (full || depth == 1 ? 0 : 1));
      tree.push_back(drawn == functions ? DrawConstant(encoding, random) : Node{.function = drawn});
      open.insert(open.end(), ArityOf(encoding, tree.back()), depth + 1);
    }
    if (open.empty()) return tree;
  }
  return {DrawConstant(encoding, random)};
}

std::pair<Tree, Tree> CrossTrees(const v1::ProgramEncoding& encoding, const Tree& mother,
                                 const Tree& father, Random& random) {
  constexpr int kMostTries = 20;
  for (int tries = 0; tries < kMostTries; ++tries) {
    const size_t hers = DrawCrossoverPoint(encoding, mother, random);
    const size_t his = DrawCrossoverPoint(encoding, father, random);
    std::pair children(Graft(encoding, mother, hers, father, his),
                       Graft(encoding, father, his, mother, hers));
    if (IsWithinLimits(encoding, children.first) && IsWithinLimits(encoding, children.second)) {
      return children;
    }
  }
  return {mother, father};
}

void MutateTree(const v1::ProgramEncoding& encoding, Random& random, Tree& tree) {
  Node& node = tree[random.Below(tree.size())];
  std::vector<int> alike;
  for (int function = 0; function < encoding.functions_size(); ++function) {
    if (ArityOf(encoding, {function}) == ArityOf(encoding, node)) alike.push_back(function);
  }
  node = alike.empty() ? DrawConstant(encoding, random) : Node{alike[random.Below(alike.size())]};
}

}  // namespace punctuate
