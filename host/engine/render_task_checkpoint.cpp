// The methods of RenderTask that resume and save its checkpoint.
#include <algorithm>

#include "host/engine/fingerprint.h"
#include "host/engine/image_change.h"
#include "host/engine/render_task.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;

constexpr const char* kChangedImageAdvice =
    "`tiletrace merge` writes the stored image, and --overwrite restarts the render";

}  // namespace

// Release 0.1.0 always fitted the box, so its checkpoints resume with that framing.
void RenderTask::restore_framing(const Checkpoint& saved) {
  Scene& scene = engine_->get_scene();
  RenderOptions options = engine_->get_config().options;
  options.framing = Framing::Box;
  const FrameSettings frame = make_frame_settings(scene, options);
  FrameSettings studio_frame = frame;
  studio_frame.camera = choose_studio_camera(scene, options).value_or(frame.camera);
  if (!has_camera(saved.fingerprint, frame) && !has_camera(saved.fingerprint, studio_frame)) return;
  frame_ = frame;
  engine_->set_options(std::move(options));
}

void RenderTask::resume_checkpoint(Checkpoint saved, Warnings& warnings) {
  const fs::path& path = options_.checkpoint;
  const uint32_t requested_count = checkpoint_->range.end - checkpoint_->range.first;
  const uint32_t saved_count =
      std::ranges::max(saved.film.blocks, {}, &FilmBlock::sample_count).sample_count;
  // An option that another revision lacked may have any value, since the image is verified later.
  if (saved.revision != kRendererRevision) saved.fingerprint += checkpoint_->fingerprint;
  std::string difference = find_fingerprint_difference(checkpoint_->fingerprint, saved.fingerprint);
  if (difference.empty() && saved.film.region != frame_.region) difference = "--crop";
  if (difference.empty() && (saved.range.first != checkpoint_->range.first ||
                             (options_.part && saved_count > requested_count))) {
    difference = fmt::format("--part or --spp, and starts at sample {}", saved.range.first);
  }
  if (!difference.empty()) {
    if (config_.options.overwrite) return;
    if (saved.revision != kRendererRevision &&
        (difference == kCameraLabel || difference == kSourcesLabel)) {
      throw Error({path},
                  fmt::format("the checkpoint was made with another {}, by another release; "
                              "if the command and the files are the same, a fix has changed "
                              "this scene's image, so samples cannot be added; {}",
                              difference, kChangedImageAdvice));
    }
    throw Error({path}, "the checkpoint was made with another " + difference +
                            "; restore that setting, name another checkpoint, or use --overwrite");
  }
  if (saved_count > requested_count) {
    warnings.add({path}, fmt::format("the checkpoint already has up to {} samples per pixel, "
                                     "and the image keeps them all",
                                     saved_count));
  }
  checkpoint_->film.sums = std::move(saved.film.sums);
  checkpoint_->film.blocks = std::move(saved.film.blocks);
  checkpoint_->revision = saved.revision;
}

// Makes a checkpoint of another revision ready for more samples, or throws if its image has
// changed. Returns a result if the file must stay as it is: it is complete, or `progress` returned
// false.
std::optional<RenderResult> RenderTask::upgrade_checkpoint(const SamplingLimits& limits,
                                                           const ProgressCallback& progress) {
  Film& stored = checkpoint_->film;
  // Only the sampler knows whether an adaptive film is complete, so it starts on a copy.
  Film film = stored;
  RenderResult result = engine_->render_frame(frame_, film, limits, [](double) { return false; });
  if (result.stats.totals.path_count == 0) return result;

  const auto change = measure_image_change(stored, [&](const SampleCounts& counts) {
    film = Film::make_progressive(frame_.region);
    engine_->render_frame(frame_, film,
                          {.first_sample = limits.first_sample, .block_counts = counts},
                          [&progress](double) { return progress(0); });
    return std::move(film);
  });
  if (!progress(0)) return RenderResult{stored.resolve_image(), std::move(result.stats), false};
  if (change && !config_.options.overwrite) {
    throw Error({options_.checkpoint},
                fmt::format("the checkpoint is from another release, and a fix has changed this "
                            "scene's image {}, so samples cannot be added; {}",
                            describe_change(*change), kChangedImageAdvice));
  }
  if (change) stored = Film::make_progressive(frame_.region, config_.options.exposure);
  checkpoint_->revision = kRendererRevision;
  return std::nullopt;
}

// A full disk does not abort the render, since a later save may succeed.
void RenderTask::save_checkpoint() {
  try {
    write_checkpoint(options_.checkpoint, *checkpoint_);
    is_checkpoint_saved_ = true;
  } catch (const Error& error) {
    if (std::exchange(is_checkpoint_saved_, false)) callbacks_.note(error.what());
  }
}

RenderResult RenderTask::render_checkpoint(const ProgressCallback& progress) {
  Film& film = checkpoint_->film;
  SamplingLimits limits = get_sampling_limits(config_.options);
  limits.first_sample = checkpoint_->range.first;
  limits.sample_count = checkpoint_->range.end - checkpoint_->range.first;
  if (checkpoint_->revision != kRendererRevision) {
    if (std::optional<RenderResult> result = upgrade_checkpoint(limits, progress)) {
      checkpoint_lock_.reset();
      return std::move(*result);
    }
  }
  if (const double count = film.get_mean_sample_count(); count > 0) {
    callbacks_.note(
        fmt::format("resuming {} from {:.6g} spp", options_.checkpoint.string(), count));
  }
  Stopwatch since_save;
  RenderResult result = engine_->render_frame(frame_, film, limits, [&](double fraction) {
    if (since_save.get_seconds() >= options_.checkpoint_interval) {
      save_checkpoint();
      since_save.restart();
    }
    return progress(fraction);
  });
  save_checkpoint();
  checkpoint_lock_.reset();
  return result;
}

}  // namespace tiletrace
