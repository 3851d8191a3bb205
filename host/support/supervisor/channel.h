// Framed messages over one end of a socket pair. One thread may send while another receives.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace tiletrace {

struct Message {
  enum class Kind : uint64_t { Item, Ready, Reply, Note, Failure, UsageFailure };
  Kind kind = Kind::Item;
  uint64_t id = 0;
  std::string text;
};

class MessageChannel {
 public:
  // Takes ownership of `socket`.
  explicit MessageChannel(int socket) : socket_(socket) {}
  ~MessageChannel();
  MessageChannel(const MessageChannel&) = delete;
  MessageChannel& operator=(const MessageChannel&) = delete;

  // Blocks until the message is sent.
  void send_message(const Message& message);
  // Blocks until a message arrives. Returns nullopt after the peer has closed the socket.
  std::optional<Message> receive_message();

  // These two never wait for the peer to read, so a hung worker cannot block its supervisor.
  void post_message(const Message& message);
  std::optional<Message> poll_message(int timeout_milliseconds);

  bool is_closed() const { return is_closed_; }
  // The peer's receive_message then returns nullopt.
  void shutdown_writes() const;

 private:
  void write_buffer(int flags);
  void read_buffer();
  std::optional<Message> pop_message();

  int socket_;
  std::string outgoing_;
  std::string incoming_;
  bool is_closed_ = false;
};

}  // namespace tiletrace
