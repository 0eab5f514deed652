#include "wire/channel.h"

#include "base/files.h"
#include "base/paths.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>

namespace gpurun {
namespace {

constexpr size_t max_document_size = size_t{64} << 20;

struct alignas(cmsghdr) DescriptorSpace {
    std::array<char, CMSG_SPACE(sizeof(int))> bytes{};
};

// `attach` is bind or connect.
Result<UniqueFd> open_socket(const std::string& path, int (*attach)(int, const sockaddr*, socklen_t)) {
    sockaddr_un address{.sun_family = AF_UNIX};
    if (path.size() >= sizeof address.sun_path)
        return fail_errno(ENAMETOOLONG, "cannot use the socket {}", path);
    path.copy(address.sun_path, path.size());
    UniqueFd fd(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (!fd || attach(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
        return fail_errno(errno, "cannot use the socket {}", path);
    return fd;
}

UniqueFd take_descriptor(msghdr& header) {
    const cmsghdr* control = CMSG_FIRSTHDR(&header);
    if (control == nullptr || control->cmsg_level != SOL_SOCKET || control->cmsg_type != SCM_RIGHTS)
        return {};
    // Padding leaves room for a second descriptor, which must not leak.
    std::array received{-1, -1};
    std::memcpy(received.data(), CMSG_DATA(control),
                std::min(control->cmsg_len - CMSG_LEN(0), sizeof received));
    const UniqueFd surplus(received[1]);
    return UniqueFd(received[0]);
}

// A document too large for a packet travels in a memory file.
Result<> send_attached(const Channel& channel, const std::string& text) {
    const UniqueFd file(memfd_create("gpurun-message", MFD_CLOEXEC));
    if (auto written = write_all(file.get(), text); !written)
        return written;
    lseek(file.get(), 0, SEEK_SET);
    return channel.send({{"attached", true}}, file.get());
}

Result<Message> read_attached(const Message& message) {
    const auto text = read_all(message.descriptor.get(), max_document_size);
    auto body = text ? parse_json(*text) : fail(text.error());
    if (!body)
        return fail(body.error());
    return Message{std::move(*body)};
}

} // namespace

std::string socket_path(const std::string& runtime_directory) {
    return runtime_directory + "/socket";
}

Result<Channel> Channel::connect(const std::string& path) {
    auto fd = open_socket(path, ::connect);
    if (!fd)
        return fail(fd.error());
    return Channel(std::move(*fd));
}

Result<UniqueFd> Channel::listen(const std::string& path, mode_t mode) {
    const bool is_file = !path.starts_with('\0');
    if (is_file)
        unlink(path.c_str());
    auto fd = open_socket(path, ::bind);
    if (fd && ((is_file && chmod(path.c_str(), mode) != 0) || ::listen(fd->get(), SOMAXCONN) != 0))
        return fail_errno(errno, "cannot listen on {}", path);
    return fd;
}

ucred Channel::peer() const {
    ucred credentials{.pid = 0, .uid = uid_t(-1), .gid = gid_t(-1)};
    socklen_t size = sizeof credentials;
    getsockopt(fd(), SOL_SOCKET, SO_PEERCRED, &credentials, &size);
    return credentials;
}

Result<> Channel::send(const Json& body, int descriptor) const {
    std::string text = dump_json(body);
    if (text.size() > max_message_size && descriptor < 0)
        return send_attached(*this, text);
    iovec data{text.data(), text.size()};
    msghdr header{.msg_iov = &data, .msg_iovlen = 1};
    DescriptorSpace space;
    if (descriptor >= 0) {
        header.msg_control = space.bytes.data();
        header.msg_controllen = space.bytes.size();
        cmsghdr* control = CMSG_FIRSTHDR(&header);
        *control = {
            .cmsg_len = CMSG_LEN(sizeof descriptor), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        std::memcpy(CMSG_DATA(control), &descriptor, sizeof descriptor);
    }
    if (sendmsg(fd(), &header, MSG_NOSIGNAL | MSG_DONTWAIT) < 0)
        return fail_errno(errno, "cannot send a message");
    return {};
}

Result<Message> Channel::receive() const {
    const auto buffer = std::make_unique_for_overwrite<char[]>(max_message_size);
    iovec data{buffer.get(), max_message_size};
    DescriptorSpace space;
    msghdr header{.msg_iov = &data,
                  .msg_iovlen = 1,
                  .msg_control = space.bytes.data(),
                  .msg_controllen = space.bytes.size()};
    ssize_t length = recvmsg(fd(), &header, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
    if (length < 0 &&
        errno == ECONNRESET) // Reported once, ahead of what the other end sent before it closed.
        length = recvmsg(fd(), &header, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
    if (length < 0)
        return fail_errno(errno, "cannot receive a message");
    UniqueFd descriptor = take_descriptor(header);
    if (length == 0)
        return fail(Error{"the connection was closed", ECONNRESET});
    auto body = parse_json({buffer.get(), static_cast<size_t>(length)});
    if (!body || !body->is_object())
        return fail_errno(EBADMSG, "cannot receive a message");
    return Message{std::move(*body), std::move(descriptor)};
}

Result<Message> Channel::receive(Clock::time_point deadline) const {
    if (!wait_readable(fd(), deadline))
        return fail(Error{"gpurund did not answer in time", ETIMEDOUT});
    auto message = receive();
    if (message && message->body.contains("attached"))
        return read_attached(*message);
    if (message && message->body.contains("error"))
        return fail(Error{message->body.value("error", ""), message->body.value("errno", 0)});
    return message;
}

Result<Channel> connect_to_daemon(const Environment& environment) {
    const std::string path = socket_path(runtime_directory(environment));
    auto channel = Channel::connect(path);
    if (!channel)
        return fail(
            Error{formatted("gpurund is not running ({})", channel.error().message), channel.error().code});
    if (const uid_t owner = channel->peer().uid; owner != 0 && owner != geteuid())
        return fail_errno(EPERM, "{} belongs to user {}", path, owner);
    return channel;
}

Result<Json> ask_daemon(const Json& request, std::chrono::milliseconds timeout) {
    const auto channel = connect_to_daemon(Environment::current());
    if (!channel)
        return fail(channel.error());
    std::ignore = channel->send(request); // A refused connection says why in its answer.
    auto answer = channel->receive(Clock::now() + timeout);
    if (!answer)
        return fail(answer.error());
    return Result<Json>(std::in_place, std::move(answer->body));
}

} // namespace gpurun
