#pragma once

#include <filesystem>

namespace punctuate {

// Where the running program was built or installed: the nearest folder above it that holds
// share/punctuate.
inline std::filesystem::path Prefix() {
  std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  while (folder.has_relative_path() && !is_directory(folder / "share/punctuate")) {
    folder = folder.parent_path();
  }
  return folder;
}

}  // namespace punctuate
