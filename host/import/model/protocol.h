// The protocol of the helper process. Its standard input is a socket, on which it repeatedly
// receives a Request and the file's contents, and sends a Reply. Each of these is one frame.
#pragma once

#include <optional>

#include "host/import/model/model.h"

namespace tiletrace::model {

struct Request {
  std::string path;  // for messages and for its extension
  uint64_t memory_limit_bytes = 0;
};

struct Reply {
  std::string error;  // with its location; empty after a success
  Model model;
};

std::string encode_request(Request request);
std::string encode_reply(Reply reply);

// These throw Error if the bytes are malformed.
Request decode_request(std::string_view bytes);
// Also validates every index and array size of the model, and that its keyframes are finite.
Reply decode_reply(std::string_view bytes);

// A frame is a 64-bit size and that many bytes. On a failure errno is EAGAIN if the socket's
// timeout expired, EMSGSIZE if the frame exceeds `max_size`, and otherwise the peer has exited.
bool send_frame(int socket, std::string_view bytes);
std::optional<std::string> receive_frame(int socket, uint64_t max_size);

}  // namespace tiletrace::model
