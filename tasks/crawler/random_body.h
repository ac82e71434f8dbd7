#pragma once

#include <cstdint>
#include <string>

namespace punctuate::crawler {

// MJCF for seven servos that are joined at random by poles, as in the paper's Figure 1.
std::string RandomBody(uint64_t seed);

}  // namespace punctuate::crawler
