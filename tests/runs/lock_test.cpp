// A folder's lock, on a file system that has no flock.
#include <sys/file.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/support.hpp"

namespace {
bool has_flock = true;
}

extern "C" int flock(int descriptor, int operation) noexcept {
  if (has_flock) return static_cast<int>(syscall(SYS_flock, descriptor, operation));
  errno = ENOSYS;
  return -1;
}

namespace winding::test {
namespace {

struct NoFlock : InScratchFolder {
  NoFlock() { has_flock = false; }
  ~NoFlock() override { has_flock = true; }
};

TEST_F(NoFlock, ALiveHolderKeepsOthersOutAndADeadOneDoesNot) {
  const auto take = [] { const FolderLock lock("."); };
  if (const pid_t child = fork(); child == 0) {
    const FolderLock never_released(".");
    _exit(0);
  } else {
    waitpid(child, nullptr, 0);
  }
  ASSERT_TRUE(fs::is_symlink(".lock-holder"));
  {
    const FolderLock held(".");
    EXPECT_TRUE(refuses<FolderInUse>("in use by", take));
  }
  EXPECT_FALSE(fs::is_symlink(".lock-holder"));
  fs::create_symlink("another.node:2000000000", ".lock-holder");
  EXPECT_TRUE(refuses<FolderInUse>("another.node:2000000000; if that has ended, remove", take));
}

}  // namespace
}  // namespace winding::test
