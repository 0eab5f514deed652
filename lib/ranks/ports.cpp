#include "ranks/ports.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

namespace gpurun {
namespace {

constexpr unsigned pairs_in_range = 2300;
constexpr unsigned first_reserved_port = 20000;
constexpr unsigned first_named_port = first_reserved_port + 2 * pairs_in_range;

template <typename Address>
UniqueFd bound_socket(int family, const Address& address) {
    UniqueFd fd(socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (fd && bind(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
        fd.reset();
    return fd;
}

bool is_unused(unsigned port) {
    return static_cast<bool>(
        bound_socket(AF_INET, sockaddr_in{.sin_family = AF_INET, .sin_port = htons(port)}));
}

// Abstract names, like ports, belong to the network namespace and end with their holder.
UniqueFd hold_name_of(unsigned port) {
    sockaddr_un address{.sun_family = AF_UNIX};
    formatted("gpurun/port/{}", port).copy(address.sun_path + 1, sizeof address.sun_path - 1);
    return bound_socket(AF_UNIX, address);
}

} // namespace

Result<PortPair> reserve_ports() {
    for (unsigned attempt = 0; attempt < pairs_in_range; ++attempt) {
        const unsigned port = first_reserved_port + 2 * ((getpid() + attempt) % pairs_in_range);
        if (UniqueFd hold = hold_name_of(port); hold && is_unused(port) && is_unused(port + 1))
            return PortPair{static_cast<uint16_t>(port), std::move(hold)};
    }
    return fail_errno(errno, "cannot find a port for the ranks between {} and {}", first_reserved_port,
                      first_named_port);
}

uint16_t port_for_name(std::string_view job) {
    // Not std::hash: the ranks may run different builds.
    unsigned pair = 0;
    for (const char letter : job)
        pair = (pair * 131 + static_cast<unsigned char>(letter)) % pairs_in_range;
    return static_cast<uint16_t>(first_named_port + 2 * pair);
}

} // namespace gpurun
