#pragma once

#include "base/json.h"
#include "base/process.h"

#include <sys/socket.h>

namespace gpurun {

inline constexpr size_t max_message_size = size_t{128} << 10;

// A request is {"call": NAME, ...}. A refusal is {"error": SENTENCE, "errno": CODE}.
struct Message {
    Json body;
    UniqueFd descriptor;
};

std::string socket_path(const std::string& runtime_directory);

// One end of a connection with gpurund: a JSON document to a packet, with at most one descriptor. Never
// blocks.
class Channel {
public:
    explicit Channel(UniqueFd socket) : socket_(std::move(socket)) {}
    static Result<Channel> connect(const std::string& path);
    // Replaces whatever is at `path`. A leading NUL makes it an abstract name, which fails with EADDRINUSE
    // instead.
    static Result<UniqueFd> listen(const std::string& path, mode_t mode);

    int fd() const { return socket_.get(); }
    ucred peer() const;

    Result<> send(const Json& body, int descriptor = -1) const;
    // Fails with EAGAIN when nothing is waiting, and with ECONNRESET once the other end has closed.
    Result<Message> receive() const;
    // Waits for a message, and turns a refusal into an error. Fails with ETIMEDOUT past the deadline.
    Result<Message> receive(Clock::time_point deadline) const;

private:
    UniqueFd socket_;
};

// The system daemon. Fails if its socket belongs to anyone but root or this user.
Result<Channel> connect_to_daemon(const Environment& environment);

// One request to the system daemon, for gpurunctl.
Result<Json> ask_daemon(const Json& request, std::chrono::milliseconds timeout = std::chrono::seconds(5));

} // namespace gpurun
