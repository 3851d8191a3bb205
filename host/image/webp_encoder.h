// Encodes lossy WebP files: an animation that loops, or a still image if there is one frame.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

struct WebPAnimEncoder;

namespace tiletrace {

// Throws UsageError if the format cannot store an image of this size.
void check_webp_size(uint32_t width, uint32_t height);

class WebpEncoder {
 public:
  WebpEncoder(uint32_t width, uint32_t height, double frame_rate);

  // `samples` is sRGB, either RGB or RGBA with straight alpha.
  void add_frame(std::span<const uint8_t> samples);
  // Returns the file's bytes. No frame may follow.
  std::string finish_file();

 private:
  int get_timestamp_milliseconds() const;
  void check_status(int status) const;

  uint32_t width_;
  uint32_t height_;
  double frame_rate_;
  uint32_t frame_count_ = 0;
  std::unique_ptr<WebPAnimEncoder, void (*)(WebPAnimEncoder*)> encoder_;
};

}  // namespace tiletrace
