// libFuzzer's entry points. PARSER names the one to fuzz, and the first argument is its corpus.
#include <cstdint>
#include <fstream>

#include "core/registry.h"
#include "tests/fuzz/parsers.h"

namespace {
const punctuate::FuzzedParser* fuzzed = nullptr;
}

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** arguments) {
  const char* name = std::getenv("PARSER");
  fuzzed = punctuate::FindByName(punctuate::FuzzedParsers(), "PARSER", name != nullptr ? name : "")
               .value();
  int number = 0;
  for (const std::string& example : fuzzed->examples()) {
    std::ofstream(absl::StrCat((*arguments)[1], "/example-", ++number)) << example;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  fuzzed->check({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
