# Writes OUTPUT, which defines Version() and Build(). It runs at every build, and leaves the file
# alone unless the commit has changed.
cmake_minimum_required(VERSION 3.25)
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH source)

# With the folder named, a source archive is not mistaken for a repository that it lies in.
execute_process(COMMAND git --git-dir=.git describe --always --dirty=.dirty --exclude=*
  WORKING_DIRECTORY ${source} OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(commit)
  string(PREPEND commit +g)
endif()
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT [[
#include <string>
namespace punctuate {
std::string Version() { return "${VERSION}"; }
std::string Build() { return "${VERSION}${commit}"; }
}
]])
