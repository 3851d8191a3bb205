// Renders the scene file in argv[1] to scene.pfm, and a gold pyramid to pyramid.png.
#include <tiletrace/tiletrace.h>

#include <cstdio>

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: consumer SCENE");
  tiletrace::Job from_file(argv[1]);
  from_file.set("size", "48x32").set("spp", "4").render().write("scene.pfm");

  const std::vector<tiletrace::TriangleMesh> meshes{
      {.positions = {{0, 1.4F, 0}, {-1, 0, 1}, {1, 0, 1}, {1, 0, -1}, {-1, 0, -1}},
       .triangles = {{0, 1, 2}, {0, 2, 3}, {0, 3, 4}, {0, 4, 1}},
       .material = {.color = {1, 0.77F, 0.34F}, .metallic = 1, .roughness = 0.3F}}};
  tiletrace::Job from_meshes(meshes);
  from_meshes.set("size", "160x120").set("spp", "16").render().write("pyramid.png");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
