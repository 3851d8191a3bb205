#include "host/import/directory_cache.h"

#include <gtest/gtest.h>

#include "tests/support/temporary_directory.h"

namespace tiletrace {
namespace {

// A batch that writes into its input directory must not list that directory for every scene.
TEST(DirectoryCache, ListsAModifiedDirectoryOnce) {
  const TemporaryDirectory directory;
  DirectoryCache cache;
  const auto first_path = directory.write_file("first file.mtl", "");
  EXPECT_EQ(cache.find_file(directory.get_path(), split_path("First_File.mtl")), first_path);

  const auto second_path = directory.write_file("second.mtl", "");
  EXPECT_EQ(cache.find_file(directory.get_path(), split_path("second.mtl")), second_path);
  EXPECT_EQ(cache.find_file(directory.get_path(), split_path("SECOND.mtl")), "");
  EXPECT_EQ(DirectoryCache().find_file(directory.get_path(), split_path("SECOND.mtl")),
            second_path);
}

}  // namespace
}  // namespace tiletrace
