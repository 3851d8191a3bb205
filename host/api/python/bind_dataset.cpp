// The native part of tiletrace.DatasetWriter.
#include <deque>
#include <future>

#include "host/api/python/bindings.h"
#include "host/batch/export/dataset_writer.h"
#include "host/support/files.h"

namespace tiletrace::python {
namespace {

namespace fs = std::filesystem;

// Traces an image's labels at once, and encodes and writes its files while later images render.
class PythonDataset {
 public:
  PythonDataset(const fs::path& directory, const ExportOptions& options)
      : directory_(directory), writer_(directory, options) {}

  // `output` is the latest render of `scene`, which has not been edited since.
  void add_image(PythonScene& scene, const RenderOutput& output) {
    wait_for_writes(kMaxPendingImageCount - 1);
    const FrameSettings& frame = output.frames.front();
    writer_.check_frame(frame);
    AnnotatedView view;
    scene.run_job([&] {
      view = writer_.annotate_view(scene.get_device(), scene.get_engine().get_device_scene(), frame,
                                   writer_.add_scene(scene.get_scene(), warnings_));
    });
    view.index = image_count_++;
    view.image_file = get_bop_image_path(view.index, ".png");
    pending_writes_.push_back(
        std::async(std::launch::async, [this, output, view = std::move(view)] {
          fs::create_directory((directory_ / view.image_file).parent_path());
          write_file(directory_ / view.image_file, encode_view_png(output, 0));
          writer_.add_view(view);
        }));
  }

  // Returns the warnings.
  std::vector<std::string> write_indexes() {
    wait_for_writes(0);
    writer_.write_indexes();
    return warnings_.get_messages();
  }

 private:
  static constexpr size_t kMaxPendingImageCount = 8;

  // Rethrows the error of a failed write.
  void wait_for_writes(size_t max_pending_count) {
    while (pending_writes_.size() > max_pending_count) {
      std::future<void> write = std::move(pending_writes_.front());
      pending_writes_.pop_front();
      write.get();
    }
  }

  fs::path directory_;
  DatasetWriter writer_;
  Warnings warnings_;
  uint32_t image_count_ = 0;
  std::deque<std::future<void>> pending_writes_;  // last, since their destructors wait for them
};

void construct_dataset(PythonDataset* dataset, const nb::bytes& directory, std::string_view formats,
                       const std::vector<std::string>& categories) {
  const ExportOptions options{
      parse_with_name("export", [formats] { return parse_export_formats(formats); }), categories};
  new (dataset) PythonDataset(convert_path(directory), options);
}

nb::list write_indexes(PythonDataset& dataset) {
  std::vector<std::string> warnings;
  {
    const nb::gil_scoped_release release;
    warnings = dataset.write_indexes();
  }
  return decode_messages(warnings);
}

}  // namespace

void bind_dataset(nb::module_& module) {
  nb::class_<PythonDataset>(module, "Dataset")
      .def("__init__", construct_dataset)
      .def("add_image", &PythonDataset::add_image, nb::call_guard<nb::gil_scoped_release>())
      .def("write_indexes", write_indexes);
}

}  // namespace tiletrace::python
