#pragma once

#include "bus/event_loop.h"
#include "daemon/core/listeners.h"
#include "wire/channel.h"

#include <map>

namespace gpurun {

inline constexpr size_t max_connections_per_user = 4096;

// A client of the socket. It can be kept and answered later; once the client has gone, sending does nothing.
class Connection {
public:
    explicit Connection(UniqueFd socket) : channel_(std::move(socket)), peer_(channel_.peer()) {}

    uid_t uid() const { return peer_.uid; }
    pid_t pid() const { return peer_.pid; }
    bool is_open() const { return bool(watch_); }

    // A client that does not read what it is sent is disconnected.
    void send(const Json& body, int descriptor = -1) const;
    void refuse(const Error& error) const;

    // Called from the loop, never from within send().
    std::function<void()> on_close;

private:
    friend class Server;
    Channel channel_;
    ucred peer_;
    Watch watch_;
};
using Client = std::shared_ptr<Connection>;

class Server {
public:
    // A handler sends its own answer. An error, or a field that is missing or of the wrong type, is a
    // refusal.
    using Handler = std::function<Result<>(const Client&, Message&)>;

    explicit Server(const EventLoop& loop) : loop_(loop) {}
    Server(const Server&) = delete;

    void handle(const std::string& call, Handler handler) { handlers_[call] = std::move(handler); }
    // With `only_user`, everyone else is turned away.
    void serve(UniqueFd listener, std::optional<uid_t> only_user);

    size_t connection_count() const { return clients_.size(); }
    Listeners<> connections_changed;

private:
    void accept_client();
    void read_request(const Client& client);
    Result<> dispatch(const Client& client, Message& request);
    void disconnect(const Client& client);

    const EventLoop& loop_;
    UniqueFd listener_;
    Watch watch_;
    std::optional<uid_t> only_user_;
    std::map<std::string, Handler> handlers_;
    std::map<int, Client> clients_;
    std::map<uid_t, size_t> per_user_;
};

} // namespace gpurun
