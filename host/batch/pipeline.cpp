#include "host/batch/pipeline.h"

#include <malloc.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "host/batch/memory_budget.h"
#include "host/batch/scene_task.h"
#include "host/image/read.h"
#include "host/support/stop_signal.h"
#include "host/support/threads.h"

namespace tiletrace {
namespace {

constexpr size_t kSceneBudgetBytes = size_t{2} << 30;
constexpr size_t kViewBudgetBytes = size_t{512} << 20;
// Peak memory during loading, relative to the size of the built scene.
constexpr size_t kLoadingMemoryFactor = 3;
// Small views share launches, in groups of about this many pixels.
constexpr size_t kPixelsPerGroup = 1 << 20;

// By default malloc maps and unmaps each film and mesh, and one thread's page faults block others.
void enable_memory_reuse() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

// A commit blocks in fsync. Concurrent ones share the file system's journal writes.
int count_commit_threads(int thread_count) { return std::min(thread_count, 16); }

struct ActiveScene {
  MemoryBudget::Lease lease;
  uint64_t id;
  SceneTask task;
};

// Consecutive views of a scene that share launches.
struct ViewGroup {
  MemoryBudget::Lease lease;
  std::shared_ptr<ActiveScene> scene;
};

class Pipeline {
 public:
  Pipeline(WorkerLink& link, std::span<const NamedScene> scenes, const BatchOptions& options,
           RenderContext& context)
      : link_(link), scenes_(scenes), options_(options), context_(context) {}

  void run() {
    const std::jthread receiver([this] { exit_on_error([this] { receive_scenes(); }); });
    exit_on_error([this] {
      while (const std::shared_ptr<ActiveScene> scene = wait_for_scene()) render_scene(scene);
      context_.finish_launches();
    });
    scene_budget_.wait_until_unused();
  }

 private:
  template <class Work>
  void exit_on_error(const Work& work) {
    try {
      work();
    } catch (const std::bad_alloc&) {
      link_.exit_with_error(Error("out of memory"));
    } catch (const std::exception& error) {
      link_.exit_with_error(error);
    }
  }

  // Isolation keeps a task that waits for its subtasks from stealing another scene's task.
  template <class Work>
  void enqueue_task(tbb::task_arena& arena, Work work) {
    arena.enqueue([this, work] { exit_on_error([&] { tbb::this_task_arena::isolate(work); }); });
  }

  void send_result(ActiveScene& scene) {
    link_.send_reply(scene.id, format_scene_result(scene.task.take_result()));
  }

  // The size of a scene is unknown until it is built; its file and the previous scene estimate it.
  size_t estimate_scene_bytes(const NamedScene& scene) const {
    std::error_code error;
    const size_t file_size = std::filesystem::file_size(scene.input, error);
    return kLoadingMemoryFactor * std::max<size_t>(error ? 0 : file_size, last_scene_bytes_);
  }

  void receive_scenes() {
    while (const std::optional<Message> item = link_.receive_item()) {
      const NamedScene& input = scenes_[item->id];
      const size_t byte_count = estimate_scene_bytes(input);
      scene_budget_.wait_for_capacity(byte_count);
      if (is_stop_requested()) break;
      const std::shared_ptr<ActiveScene> scene(
          new ActiveScene{{scene_budget_, byte_count}, item->id, {input, options_, context_}});
      enqueue_task(arena_, [this, scene] { prepare_scene(scene); });
    }
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    ready_scenes_.clear();
    condition_.notify_one();
  }

  // All scenes use one copy of the environment image.
  size_t get_unshared_bytes(const RenderEngine& engine) const {
    const size_t size_bytes = engine.get_device_scene().bytes;
    const auto& image = context_.environment_image;
    return size_bytes - std::min(size_bytes, image ? image->get_size_bytes() : 0);
  }

  void prepare_scene(const std::shared_ptr<ActiveScene>& scene) {
    if (is_stop_requested()) return;
    if (!scene->task.prepare()) {
      last_scene_bytes_ = last_scene_bytes_ / 2;
      return send_result(*scene);
    }
    scene->lease.resize(last_scene_bytes_ = get_unshared_bytes(scene->task.get_engine()));
    const std::scoped_lock lock(mutex_);
    if (!is_closed_) ready_scenes_[scene->id] = scene;
    condition_.notify_one();
  }

  // Returns the oldest prepared scene, or null when there will be no more.
  std::shared_ptr<ActiveScene> wait_for_scene() {
    std::unique_lock lock(mutex_);
    if (ready_scenes_.empty()) {
      lock.unlock();
      context_.finish_launches();
      lock.lock();
      condition_.wait(lock, [this] { return is_closed_ || !ready_scenes_.empty(); });
    }
    return is_closed_ ? nullptr : std::move(ready_scenes_.extract(ready_scenes_.begin()).mapped());
  }

  void wait_for_views() {
    context_.finish_launches();
    view_budget_.wait_until_unused();
  }

  // If this fails, it sends the scene's result and returns false.
  bool pose_scene(ActiveScene& scene, const FrameSettings& frame) {
    if (!scene.task.get_engine().needs_new_pose(frame)) return true;
    if (scene.task.traces_finished_views()) wait_for_views();
    if (scene.task.set_scene_time(frame.scene_time)) return true;
    wait_for_views();
    send_result(scene);
    return false;
  }

  void render_scene(const std::shared_ptr<ActiveScene>& scene) {
    SceneTask& task = scene->task;
    task.start_render_timer();
    const std::span<const FrameSettings> frames = task.get_sampled_frames();
    for (uint32_t first = 0, end = 0; first < frames.size() && !is_stop_requested(); first = end) {
      if (!pose_scene(*scene, frames[first])) return;
      size_t byte_count = 0;
      for (size_t pixel_count = 0; end < frames.size() && pixel_count < kPixelsPerGroup; ++end) {
        if (task.get_engine().needs_new_pose(frames[end])) break;
        pixel_count += get_pixel_count(frames[end].region);
        byte_count += task.get_view_bytes(frames[end]);
      }
      // The launches in flight hold part of the budget, and only this thread can deliver them.
      if (!view_budget_.has_capacity(byte_count)) context_.finish_launches();
      view_budget_.wait_for_capacity(byte_count);
      const std::shared_ptr<ViewGroup> group(new ViewGroup{{view_budget_, byte_count}, scene});
      const auto on_frame = [this, group, first](uint32_t index, FramePixels image,
                                                 uint64_t path_count) {
        finish_view(group, first + index, std::make_shared<FramePixels>(std::move(image)),
                    path_count);
      };
      task.get_engine().submit_frames(frames.subspan(first, end - first), on_frame,
                                      is_stop_requested, task.find_display_transform());
    }
  }

  void finish_view(const std::shared_ptr<ViewGroup>& group, uint32_t view_index,
                   const std::shared_ptr<FramePixels>& image, uint64_t path_count) {
    SceneTask& task = group->scene->task;
    if (view_index + 1 == task.get_sampled_frames().size()) task.stop_render_timer();
    enqueue_task(arena_, [this, group, view_index, image, path_count] {
      const std::shared_ptr<ActiveScene>& scene = group->scene;
      if (is_stop_requested() || !scene->task.finish_view(view_index, *image, path_count)) return;
      enqueue_task(commit_arena_, [this, scene] {
        scene->task.commit();
        send_result(*scene);
      });
    });
  }

  WorkerLink& link_;
  std::span<const NamedScene> scenes_;
  const BatchOptions& options_;
  RenderContext& context_;
  MemoryBudget scene_budget_{kSceneBudgetBytes};
  MemoryBudget view_budget_{kViewBudgetBytes};
  std::atomic<size_t> last_scene_bytes_ = kSceneBudgetBytes / 16;

  // The scheduler thread and the commit threads mostly sleep, so they are additional to the cores.
  const int thread_count_ = tbb::this_task_arena::max_concurrency();
  tbb::global_control thread_limit_{tbb::global_control::max_allowed_parallelism,
                                    thread_count_ + 1UL + count_commit_threads(thread_count_)};
  tbb::task_arena arena_{thread_count_, 0};
  tbb::task_arena commit_arena_{count_commit_threads(thread_count_), 0};

  std::mutex mutex_;
  std::condition_variable condition_;
  std::map<uint64_t, std::shared_ptr<ActiveScene>> ready_scenes_;
  bool is_closed_ = false;
};

}  // namespace

size_t get_max_scenes_in_flight(const BatchOptions& options) {
  const auto thread_count =
      static_cast<int>(resolve_thread_count(options.render_options.thread_count));
  return std::min(2 * thread_count + 2, 64) + count_commit_threads(thread_count);
}

void run_pipeline(WorkerLink& link, std::span<const NamedScene> scenes,
                  const BatchOptions& options) {
  enable_memory_reuse();
  const RenderOptions& render_options = options.render_options;
  const auto send_note = [&link](const std::string& note) { link.send_note(note); };
  RenderContext context(render_options);
  run_with_threads(render_options.thread_count, [&] {
    // An error before the first scene ends the entire batch.
    if (!render_options.environment_file.empty()) {
      context.environment_image =
          std::make_shared<Bitmap>(read_bitmap(render_options.environment_file));
    }
    if (render_options.denoise) context.get_denoiser();
    context.report_cpu_fallback(send_note);
    context.resolve_launch_settings(render_options.launch, send_note);
    Pipeline(link, scenes, options, context).run();
  });
}

}  // namespace tiletrace
