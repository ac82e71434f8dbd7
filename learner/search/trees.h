// Operators on programs, from Table 1 and section 3.1 of Dittrich et al. 1999. Every tree that they
// return is within the encoding's limits.
#pragma once

#include <utility>

#include "core/random.h"
#include "core/tree.h"

namespace punctuate {

// Koza's ramped half-and-half: a depth drawn up to `max_depth`, and either every leaf at that depth
// (`full`) or each node drawn from all the primitives. A tree of over `max_nodes` is drawn again.
Tree DrawTree(const v1::ProgramEncoding& encoding, bool full, uint32_t max_nodes,
              uint32_t max_depth, Random& random);

// Exchanges a subtree of each. A node is picked in inverse proportion to its depth.
std::pair<Tree, Tree> CrossTrees(const v1::ProgramEncoding& encoding, const Tree& mother,
                                 const Tree& father, Random& random);

// Replaces one node by a random one of the same arity.
void MutateTree(const v1::ProgramEncoding& encoding, Random& random, Tree& tree);

}  // namespace punctuate
