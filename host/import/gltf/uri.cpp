#include "host/import/gltf/uri.h"

#include <array>

#include "host/support/percent_encoding.h"
#include "host/support/text.h"

namespace tiletrace::gltf {
namespace {

constexpr uint8_t kInvalidDigit = 0xFF;

constexpr auto kBase64Digits = [] {
  constexpr std::string_view kAlphabet =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::array<uint8_t, 256> digits{};
  digits.fill(kInvalidDigit);
  for (size_t i = 0; i < kAlphabet.size(); ++i) digits[kAlphabet[i]] = i;
  return digits;
}();

std::string decode_base64(std::string_view text, const Json& uri) {
  std::string bytes(text.size() / 4 * 3 + 2, '\0');
  char* next = bytes.data();
  uint32_t bits = 0;
  int bit_count = 0;
  for (const char c : text) {
    const uint8_t digit = kBase64Digits[static_cast<uint8_t>(c)];
    if (digit == kInvalidDigit) {
      if (c == '=' || is_space(c)) continue;
      uri.throw_error("has the invalid base64 character {}", quote_excerpt({&c, 1}));
    }
    bits = bits << 6 | digit;
    bit_count += 6;
    if (bit_count >= 8) {
      bit_count -= 8;
      *next++ = static_cast<char>(bits >> bit_count);
    }
  }
  bytes.resize(next - bytes.data());
  return bytes;
}

}  // namespace

bool is_data_uri(const Json& uri) {
  return equals_ignoring_case(uri.get_string().substr(0, 5), "data:");
}

std::string decode_data_uri(const Json& uri) {
  const std::string_view text = uri.get_string();
  const size_t comma = text.find(',');
  if (comma == text.npos || !to_lowercase(text.substr(0, comma)).ends_with(";base64")) {
    uri.throw_invalid_value("a base64 data URI");
  }
  return decode_base64(text.substr(comma + 1), uri);
}

FileReference make_file_reference(const Json& uri, const Document& document) {
  FileResolver& resolver = document.get_resolver();
  FileReference literal{std::string(uri.get_string()), document.get_location()};
  FileReference decoded{decode_percent_encoding(uri.get_string()), document.get_location()};
  if (decoded.name == literal.name || !resolver.find_file(decoded).path.empty()) return decoded;
  // Some exporters do not percent-encode, so a file name may contain a literal "%20".
  const FileMatch match = resolver.find_file(literal);
  return match.path.empty() && match.denied_path.empty() ? decoded : literal;
}

}  // namespace tiletrace::gltf
