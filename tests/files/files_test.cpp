#include "host/support/files.h"

#include <gtest/gtest.h>
#include <sys/stat.h>

#include "host/support/error.h"
#include "tests/support/temporary_directory.h"

namespace tiletrace {

TEST(Files, WriteReplacesTheFileAndLeavesNoTemporaryFile) {
  const TemporaryDirectory directory;
  const auto file = directory.write_file("a.txt", "old");
  check_writable(file);
  EXPECT_EQ(MappedFile(file).get_text(), "old");
  write_file(file, "new");
  EXPECT_EQ(MappedFile(file).get_text(), "new");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(directory.get_path()), {}), 1);
}

TEST(Files, PipesAndDirectoriesAreRejectedWithoutBlocking) {
  const TemporaryDirectory directory;
  const auto pipe = directory.get_path() / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  EXPECT_THROW(MappedFile{pipe}, Error);
  EXPECT_THROW(MappedFile{directory.get_path()}, Error);
  EXPECT_THROW(write_file(pipe, "x"), Error);
  EXPECT_THROW(check_writable(directory.get_path() / "missing" / "a.png"), Error);
}

}  // namespace tiletrace
