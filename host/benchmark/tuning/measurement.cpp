#include "host/benchmark/tuning/measurement.h"

#include <fmt/core.h>

#include <concepts>
#include <ctime>
#include <nlohmann/json.hpp>

#include "host/engine/stats.h"
#include "host/support/hash.h"

namespace tiletrace {

// Sweep journals store these keys, so they must not change.
void visit_fields(DeviceInfo& device, auto visit) {
  visit("name", device.name);
  visit("gpu", device.is_gpu);
  visit("driver", device.driver);
}

template <class T>
concept HasFields =
    std::same_as<T, KernelReport> || std::same_as<T, LaunchSettings> || std::same_as<T, DeviceInfo>;

void to_json(Json& json, const HasFields auto& value) { json = serialize_fields(value); }

void deserialize_fields(const Json& json, auto& value) {
  visit_fields(value, [&](const std::string& key, auto& field) { json.at(key).get_to(field); });
}

void from_json(const Json& json, HasFields auto& value) { deserialize_fields(json, value); }

namespace tuning {

void visit_fields(Measurement& measurement, auto visit) {
  visit("verdict", measurement.status);
  visit("reason", measurement.reason);
  visit("seconds", measurement.seconds);
  visit("compile_seconds", measurement.compile_seconds);
  visit("image", measurement.image_hash);
  visit("unix_time", measurement.unix_time);
  visit("device", measurement.device);
  visit("width", measurement.width);
  visit("height", measurement.height);
  visit("samples", measurement.sample_count);
  visit("max_bounces", measurement.max_bounces);
  visit("paths_per_second", measurement.paths_per_second);
  visit("rays_per_second", measurement.rays_per_second);
  visit("phases", measurement.phases);
  visit("gpu_bytes", measurement.gpu_bytes);
  visit("host_bytes", measurement.host_bytes);
  visit("applied", measurement.applied_settings);
  visit("kernels", measurement.kernels);
  visit("features", measurement.features);
  visit("primitive_count", measurement.primitive_count);
  visit("shot_samples", measurement.configured_sample_count);
}

Measurement make_failure(MeasurementStatus status, std::string reason) {
  return {.status = status, .reason = std::move(reason), .unix_time = std::time(nullptr)};
}

Measurement parse_stats(std::string_view stats, const Image& image) {
  const Json json = Json::parse(stats);
  Measurement result{.unix_time = std::time(nullptr)};
  json.at("seconds").at("render").get_to(result.seconds);
  result.image_hash = hash_to_hex(
      {reinterpret_cast<const char*>(image.pixels.data()), image.pixels.size() * sizeof(Vec4)});
  json.at("device").get_to(result.device.name);
  json.at("driver").get_to(result.device.driver);
  json.at("width").get_to(result.width);
  json.at("height").get_to(result.height);
  json.at("spp").get_to(result.sample_count);
  json.at("max_bounces").get_to(result.max_bounces);
  json.at("paths_per_second").get_to(result.paths_per_second);
  json.at("rays_per_second").get_to(result.rays_per_second);
  for (const char* phase : {"load", "build", "upload", "setup", "render", "write"}) {
    result.phases.emplace_back(phase, json.at("seconds").at(phase).get<double>());
  }
  json.at("memory").at("gpu_bytes").get_to(result.gpu_bytes);
  json.at("memory").at("host_peak_bytes").get_to(result.host_bytes);
  json.at("launch").get_to(result.applied_settings);
  json.at("launch").at("kernels").get_to(result.kernels);
  result.device.is_gpu = !result.kernels.empty();
  return result;
}

std::string format_frame_settings(const Measurement& measurement) {
  return fmt::format("{}x{}, {} spp, {} bounces", measurement.width, measurement.height,
                     measurement.sample_count, measurement.max_bounces);
}

std::string serialize_measurement(const Measurement& measurement) {
  return serialize_fields(measurement).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::optional<Measurement> parse_measurement(std::string_view text) {
  try {
    Measurement measurement;
    deserialize_fields(Json::parse(text), measurement);
    return measurement;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace tuning
}  // namespace tiletrace
