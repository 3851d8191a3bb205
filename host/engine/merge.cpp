#include "host/engine/merge.h"

#include <algorithm>

#include "host/engine/fingerprint.h"
#include "host/engine/image_change.h"
#include "host/image/output_policy.h"
#include "host/support/file_lock.h"
#include "host/support/parallel.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;

struct PartRange {
  SampleRange range;
  fs::path path;
};

void check_complete(const fs::path& path, const Checkpoint& part) {
  const uint32_t expected = part.range.end - part.range.first;
  const auto [low, high] = std::ranges::minmax(part.film.blocks, {}, &FilmBlock::sample_count);
  if (low.sample_count == expected && high.sample_count == expected) return;
  throw Error({path}, fmt::format("the part is not finished: its pixels have {} to {} samples "
                                  "instead of {}; run its render again to resume it",
                                  low.sample_count, high.sample_count, expected));
}

// The merged film keeps the first part's variances.
void add_part(Film& merged, const Film& part) {
  for_each_index(merged.sums.size(), 65536,
                 [&](size_t i) { merged.sums[i] = merged.sums[i] + part.sums[i]; });
  for (size_t i = 0; i < merged.blocks.size(); ++i) {
    merged.blocks[i].sample_count += part.blocks[i].sample_count;
  }
}

// Checks that the ranges partition the frame's samples, and returns their count.
uint32_t check_partition(std::vector<PartRange> parts) {
  std::ranges::stable_sort(parts, {}, [](const PartRange& part) { return part.range.first; });
  const auto throw_missing = [](uint32_t first, uint32_t end) {
    throw Error(fmt::format("a part is missing: none contains samples {} to {}", first, end - 1));
  };
  uint32_t next_sample = 0;
  uint32_t total_count = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    const SampleRange& range = parts[i].range;
    if (range.first > next_sample) throw_missing(next_sample, range.first);
    if (range.first < next_sample) {
      throw Error({parts[i].path}, fmt::format("the part overlaps {}: both contain sample {}",
                                               parts[i - 1].path.string(), range.first));
    }
    next_sample = range.end;
    total_count = max(total_count, range.total_count);
  }
  if (next_sample < total_count) throw_missing(next_sample, total_count);
  return next_sample;
}

// Compares two parts, since sums of unequal sample counts have different noise distributions.
void check_same_image(const fs::path& path, const Checkpoint& part, const fs::path& first_path) {
  const auto change = find_image_change(read_checkpoint(first_path).film, part.film);
  if (!change) return;
  throw Error({path}, fmt::format("the part is from another release than {}, and a fix has changed "
                                  "this scene's image {}; render the older parts again with "
                                  "--overwrite",
                                  first_path.string(), describe_change(*change)));
}

Checkpoint merge_parts(std::span<const fs::path> paths) {
  Checkpoint merged = read_checkpoint(paths[0]);
  check_complete(paths[0], merged);
  std::vector<PartRange> ranges{{merged.range, paths[0]}};
  const uint32_t first_revision = merged.revision;
  for (const fs::path& path : paths.subspan(1)) {
    const Checkpoint part = read_checkpoint(path);
    const std::string difference =
        find_fingerprint_difference(merged.fingerprint, part.fingerprint);
    if (!difference.empty() || part.film.region != merged.film.region) {
      throw Error({path}, fmt::format("the part was rendered with another {} than {}", difference,
                                      paths[0].string()));
    }
    check_complete(path, part);
    if (part.revision != first_revision) check_same_image(path, part, paths[0]);
    merged.revision = min(merged.revision, part.revision);
    add_part(merged.film, part.film);
    ranges.push_back({part.range, path});
  }
  const uint32_t sample_count = check_partition(std::move(ranges));
  merged.range = {0, sample_count, sample_count};
  return merged;
}

// The existing file may contain more samples than the parts.
void check_replaceable(const fs::path& path, const Checkpoint& merged, bool overwrite) {
  if (!fs::exists(path)) return;
  const Checkpoint existing = read_checkpoint(path);
  if (overwrite ||
      (find_fingerprint_difference(existing.fingerprint, merged.fingerprint).empty() &&
       existing.film.get_mean_sample_count() <= merged.range.end &&
       existing.film.region == merged.film.region &&
       (existing.revision == merged.revision || !find_image_change(existing.film, merged.film)))) {
    return;
  }
  throw Error({path},
              "the file contains different samples; --checkpoint does not overwrite it "
              "without --overwrite");
}

}  // namespace

Checkpoint merge_to_files(const MergeRequest& request, Warnings& warnings) {
  if (request.output.empty() && request.checkpoint.empty()) {
    throw UsageError("--output or --checkpoint is required");
  }
  if (!request.output.empty()) check_image_format(request.output);
  const OutputFile outputs[] = {{"--output", request.output, OutputType::Image},
                                {"--checkpoint", request.checkpoint, OutputType::Checkpoint}};
  check_outputs(outputs, request.parts);
  std::optional<FileLock> checkpoint_lock;
  if (!request.checkpoint.empty()) checkpoint_lock.emplace(request.checkpoint);

  Checkpoint merged = merge_parts(request.parts);
  ImageWriteOptions& transform = merged.write_options;
  RenderOptions options{.exposure = transform.exposure, .tonemap = transform.tonemap};
  for (const OptionArgument& argument : request.arguments) set_option(options, argument);
  transform.exposure = options.exposure;
  transform.tonemap = options.tonemap;
  if (options.background) {
    if (!transform.alpha && !transform.background)
      throw UsageError(
          "--background needs parts that were rendered with --background or --transparent");
    transform.alpha = false;
    transform.background = options.background;
  }
  if (!request.checkpoint.empty()) {
    check_replaceable(request.checkpoint, merged, options.overwrite);
    write_checkpoint(request.checkpoint, merged);
  }
  if (request.output.empty()) return merged;
  if (merged.needs_postprocessing) {
    warnings.add({request.output},
                 "merge neither denoises nor adds glare; pass --checkpoint FILE, and then "
                 "render with that checkpoint");
  }
  write_image(request.output, merged.film.resolve_image(), transform);
  return merged;
}

}  // namespace tiletrace
