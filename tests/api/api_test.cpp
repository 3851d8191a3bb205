// The public interface, through the shared library.

#include <gmock/gmock.h>
#include <tiletrace/tiletrace.h>

#include <algorithm>
#include <cmath>

#include "tests/support/temporary_directory.h"

namespace tiletrace {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::ThrowsMessage;

// The square fills the top half of the view.
TriangleMesh make_emissive_square() {
  return {.positions = {{-2, 0, 0}, {2, 0, 0}, {2, 4, 0}, {-2, 4, 0}},
          .triangles = {{0, 1, 2}, {0, 2, 3}},
          .material = {.color = {0, 0, 0}, .emission = {1, 2, 3}}};
}

Job make_job(const TriangleMesh& mesh) {
  Job job(std::span(&mesh, 1));
  job.set("size", "8x6").set("spp", "4").set("eye", "0,0,5").set("target", "0,0,0");
  job.set("ortho", "2").set("transparent", "true");
  return job;
}

std::vector<float> get_pixel(const Rendering& result, uint32_t x, uint32_t y) {
  const auto values = result.pixels().subspan(4 * (size_t{y} * result.width() + x), 4);
  return {values.begin(), values.end()};
}

auto throws_error(const char* text) { return ThrowsMessage<std::runtime_error>(HasSubstr(text)); }

TEST(Api, PixelsAreLinearRgbaFromTheTop) {
  const Rendering result = make_job(make_emissive_square()).set("exposure", "2").render();
  ASSERT_EQ(result.pixels().size(), 8U * 6 * 4);
  EXPECT_THAT(get_pixel(result, 7, 0),
              ElementsAre(FloatNear(1, 1e-4F), FloatNear(2, 1e-4F), FloatNear(3, 1e-4F), 1));
  EXPECT_THAT(get_pixel(result, 7, 5), ElementsAre(0, 0, 0, 0));
  EXPECT_TRUE(result.summary().complete);
  EXPECT_EQ(result.summary().samples, 4);
}

TEST(Api, GlareIsAppliedWithoutAnOutputFile) {
  Job job = make_job(make_emissive_square());
  EXPECT_EQ(get_pixel(job.set("size", "64x48").render(), 32, 24)[0], 0);
  EXPECT_GT(get_pixel(job.set("glare", "true").render(), 32, 24)[0], 1e-4F);
}

TEST(Api, AJobRendersAgainAfterItWasStoppedOrACallbackThrew) {
  Job job(TILETRACE_SOURCE_DIR "/scenes/cornell.toml");
  const Rendering first = job.set("size", "32x32").set("spp", "2").render();

  std::vector<double> fractions;
  const auto stop_early = [&fractions](double fraction) {
    fractions.push_back(fraction);
    return fraction == 0;
  };
  EXPECT_FALSE(job.set("spp", "1000000").render({stop_early}).summary().complete);
  EXPECT_THAT(fractions, ElementsAre(0, testing::Gt(0)));

  const auto throw_after_start = [](double fraction) {
    return fraction == 0 || (throw std::runtime_error("no"), 0);
  };
  EXPECT_THAT([&] { job.render({throw_after_start}); }, throws_error("no"));
  EXPECT_TRUE(std::ranges::equal(job.set("spp", "2").render().pixels(), first.pixels()));
}

TEST(Api, AnEmptySceneShowsTheEnvironment) {
  Job job(std::vector<TriangleMesh>{});
  const Rendering result = job.set("size", "2x2").set("env", "0.5").render();
  EXPECT_NEAR(get_pixel(result, 0, 0)[0], 0.5F, 1e-4F);
}

TEST(Api, WriteDoesNotOverwriteAnInput) {
  const TemporaryDirectory directory;
  const std::filesystem::path environment = directory.get_path() / "environment.pfm";
  Job job = make_job(make_emissive_square());
  job.set("size", "2x2").render().write(environment);
  const Rendering result = job.set("env", environment).render();
  EXPECT_THAT([&] { result.write(environment); }, throws_error("is an input"));
}

TEST(Api, ErrorsNameTheInvalidValue) {
  const auto make_modified_job = [](auto modify_mesh) {
    return [modify_mesh] {
      TriangleMesh mesh = make_emissive_square();
      modify_mesh(mesh);
      make_job(mesh);
    };
  };
  EXPECT_THAT(make_modified_job([](auto& mesh) { mesh.triangles[1][2] = 4; }),
              throws_error("mesh 0: a triangle uses vertex 4"));
  EXPECT_THAT(make_modified_job([](auto& mesh) { mesh.positions[2][1] = NAN; }),
              throws_error("position 2"));
  EXPECT_THAT(make_modified_job([](auto& mesh) { mesh.normals.resize(1); }),
              throws_error("1 normals for 4"));
  EXPECT_THAT(make_modified_job([](auto& mesh) { mesh.material.color[0] = 255; }),
              throws_error("color is 255"));
  EXPECT_THAT([] { make_job(make_emissive_square()).set("sp", "1"); },
              throws_error("unknown option"));
  EXPECT_THAT([] { make_job(make_emissive_square()).set("checkpoint", "a"); },
              throws_error("scene file"));
  EXPECT_THAT([] { Job("missing.obj").render(); }, throws_error("missing.obj"));
}

}  // namespace
}  // namespace tiletrace
