#include "daemon/core/server.h"

#include <fcntl.h>

namespace gpurun {

void Connection::send(const Json& body, int descriptor) const {
    if (is_open() && !channel_.send(body, descriptor))
        shutdown(channel_.fd(), SHUT_RDWR);
}

void Connection::refuse(const Error& error) const {
    send({{"error", error.message}, {"errno", error.code}});
}

void Server::serve(UniqueFd listener, std::optional<uid_t> only_user) {
    listener_ = std::move(listener);
    only_user_ = only_user;
    fcntl(listener_.get(), F_SETFL, O_NONBLOCK);
    watch_ = loop_.on_readable(listener_.get(), [this] { accept_client(); });
}

void Server::accept_client() {
    UniqueFd socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!socket && (errno == EMFILE || errno == ENFILE)) // Trying again at once would spin.
        watch_ =
            loop_.after(std::chrono::milliseconds(100), [this] { serve(std::move(listener_), only_user_); });
    if (!socket)
        return;
    const int fd = socket.get();
    const auto client = std::make_shared<Connection>(std::move(socket));
    client->watch_ = loop_.on_readable(fd, [this, fd] { read_request(Client(clients_.at(fd))); });
    if (only_user_ && client->uid() != *only_user_)
        return client->refuse({"this gpurund serves another user", EPERM});
    if (per_user_[client->uid()] >= max_connections_per_user)
        return client->refuse({formatted("user {} already has {} connections to gpurund", client->uid(),
                                         max_connections_per_user),
                               EDQUOT});
    if (!client->is_open())
        return;
    ++per_user_[client->uid()];
    clients_[fd] = client;
    connections_changed.notify();
    read_request(client); // It has usually been sent by now.
}

void Server::read_request(const Client& client) {
    auto request = client->channel_.receive();
    if (!request && request.error().code == EAGAIN)
        return;
    if (!request)
        return disconnect(client);
    if (const auto handled = dispatch(client, *request); !handled)
        client->refuse(handled.error());
}

Result<> Server::dispatch(const Client& client, Message& request) {
    try {
        const auto handler = handlers_.find(request.body.value("call", ""));
        if (handler == handlers_.end())
            return fail(
                Error{"gpurund does not know this request; restart it if gpurun was upgraded", ENOSYS});
        return handler->second(client, request);
    } catch (const Json::exception& error) {
        return fail(Error{formatted("malformed request: {}", error.what()), EBADMSG});
    }
}

void Server::disconnect(const Client& client) {
    clients_.erase(client->channel_.fd());
    --per_user_[client->uid()];
    client->watch_.reset();
    client->channel_ = Channel(UniqueFd());
    if (const auto on_close = std::exchange(client->on_close, nullptr))
        on_close();
    connections_changed.notify();
}

} // namespace gpurun
