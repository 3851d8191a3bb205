#include "host/support/supervisor/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace tiletrace {
namespace {

struct Header {
  Message::Kind kind;
  uint64_t id;
  uint64_t size;
};

}  // namespace

MessageChannel::~MessageChannel() { close(socket_); }

void MessageChannel::send_message(const Message& message) {
  post_message(message);
  while (!outgoing_.empty()) write_buffer(0);
}

std::optional<Message> MessageChannel::receive_message() {
  while (true) {
    if (std::optional<Message> message = pop_message(); message || is_closed_) return message;
    read_buffer();
  }
}

std::optional<Message> MessageChannel::poll_message(int timeout_milliseconds) {
  if (std::optional<Message> message = pop_message(); message || is_closed_) return message;
  pollfd descriptor{socket_, static_cast<short>(outgoing_.empty() ? POLLIN : POLLIN | POLLOUT), 0};
  poll(&descriptor, 1, timeout_milliseconds);
  if ((descriptor.revents & POLLOUT) != 0) write_buffer(MSG_DONTWAIT);
  if ((descriptor.revents & ~POLLOUT) != 0) read_buffer();
  return pop_message();
}

void MessageChannel::shutdown_writes() const { shutdown(socket_, SHUT_WR); }

void MessageChannel::post_message(const Message& message) {
  const Header header{message.kind, message.id, message.text.size()};
  outgoing_.append(reinterpret_cast<const char*>(&header), sizeof(header));
  outgoing_ += message.text;
  write_buffer(MSG_DONTWAIT);
}

void MessageChannel::write_buffer(int flags) {
  const ssize_t sent = ::send(socket_, outgoing_.data(), outgoing_.size(), flags | MSG_NOSIGNAL);
  if (sent >= 0) {
    outgoing_.erase(0, sent);
  } else if (errno != EINTR && errno != EAGAIN) {
    outgoing_.clear();  // the peer has closed, which the next read detects
  }
}

void MessageChannel::read_buffer() {
  char buffer[1 << 16];
  const ssize_t received = recv(socket_, buffer, sizeof(buffer), 0);
  if (received > 0) {
    incoming_.append(buffer, received);
  } else if (received == 0 || errno != EINTR) {
    is_closed_ = true;
  }
}

std::optional<Message> MessageChannel::pop_message() {
  Header header{};
  if (incoming_.size() < sizeof(header)) return std::nullopt;
  std::memcpy(&header, incoming_.data(), sizeof(header));
  if (incoming_.size() - sizeof(header) < header.size) return std::nullopt;
  Message message{header.kind, header.id, incoming_.substr(sizeof(header), header.size)};
  incoming_.erase(0, sizeof(header) + header.size);
  return message;
}

}  // namespace tiletrace
