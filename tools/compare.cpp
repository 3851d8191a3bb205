// tiletrace compare
#include "host/image/compare.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "host/image/output_policy.h"
#include "host/image/perceptual_metrics.h"
#include "host/image/read.h"
#include "host/image/write.h"
#include "host/support/json.h"
#include "tools/command.h"

namespace tiletrace {
namespace {

void print_table(const ImageComparison& result, const PerceptualMetrics& metrics) {
  const auto print_row = [](const char* name, Vec3 v) {
    fmt::print("{:<16}{:.6g} {:.6g} {:.6g}\n", name, v.x, v.y, v.z);
  };
  fmt::print("{:<16}{:.4e}\n", "error", result.relative_mse);
  print_row("mean", result.mean);
  print_row("reference mean", result.reference_mean);
  print_row("mean ratio", result.mean / result.reference_mean);
  fmt::print("{:<16}{:.6g}\n", "max difference", result.max_difference);
  fmt::print("{:<16}{:.3f} dB\n", "psnr", metrics.psnr);
  fmt::print("{:<16}{}\n", "ssim", metrics.ssim ? fmt::format("{:.5f}", *metrics.ssim) : "none");
  fmt::print("{:<16}{}\n", "identical", result.is_identical ? "yes" : "no");
}

// The library writes a number that is not finite as null.
void print_json(const ImageComparison& result, const PerceptualMetrics& metrics) {
  const auto serialize_color = [](Vec3 v) { return Json{v.x, v.y, v.z}; };
  const Json json = {{"relative_mse", result.relative_mse},
                     {"mean", serialize_color(result.mean)},
                     {"reference_mean", serialize_color(result.reference_mean)},
                     {"max_difference", result.max_difference},
                     {"max_srgb_difference", metrics.max_difference},
                     {"psnr", metrics.psnr},
                     {"ssim", metrics.ssim ? Json(*metrics.ssim) : Json()},
                     {"identical", result.is_identical}};
  fmt::print("{}", format_json(json));
}

int run_command(const Arguments& arguments) {
  const double max_error =
      arguments.parse_value("max-error", parse_number, 0, kLargeFloat).value_or(INFINITY);
  const OutputFile difference{"--difference", arguments.get_text("difference")};
  if (arguments.has_option("difference")) check_image_format(difference.path);
  const std::filesystem::path inputs[] = {arguments.inputs[0], arguments.inputs[1]};
  check_outputs({&difference, 1}, inputs);

  const Image image = read_image(inputs[0]);
  const Image reference = read_image(inputs[1]);
  const ImageComparison result = compare_images(image, reference);
  const PerceptualMetrics metrics = compute_perceptual_metrics(image, reference);
  if (!difference.path.empty()) {
    const bool is_linear = !find_display_transform(difference.path, {});
    write_image(difference.path,
                is_linear ? compute_absolute_difference(image, reference)
                          : make_difference_heat_map(image, reference, metrics.max_difference),
                {});
  }
  if (arguments.has_option("json")) {
    print_json(result, metrics);
  } else {
    print_table(result, metrics);
  }
  return result.relative_mse <= max_error ? 0 : 1;
}

}  // namespace

Command make_compare_command() {
  return {"compare",
          "Measure an image's relative mean squared error, PSNR and SSIM against a reference",
          run_command,
          {"IMAGE_AND_REFERENCE", 2, 2},
          {{"max-error", "X", "Exit with status 1 if the error exceeds X"},
           {"json", "", "Print the results as JSON"},
           {"difference", "FILE",
            "Write a heat map of the difference, or its values to .exr, .hdr or .pfm"}}};
}

}  // namespace tiletrace
