# Run at every build: writes OUTPUT, the source of build_version() and build_commit(), if they changed.
execute_process(COMMAND git --git-dir=.git describe --always --dirty --abbrev=12 --exclude=*
  WORKING_DIRECTORY ${SOURCE_DIR} OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT commit)
  set(commit unknown)
endif()
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT [[
#include <string>
namespace winding {
std::string build_version() { return "@VERSION@"; }
std::string build_commit() { return "@commit@"; }
}  // namespace winding
]] @ONLY)
