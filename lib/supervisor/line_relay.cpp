#include "supervisor/line_relay.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <algorithm>

namespace gpurun {
namespace {

constexpr size_t longest_line = size_t{16} << 20;
constexpr size_t relay_block_size = size_t{64} << 10;
// On a terminal, an unfinished line this old is taken for a prompt.
constexpr std::chrono::milliseconds prompt_delay{1000};

bool same_file(int a, int b) {
    struct stat first{};
    struct stat second{};
    return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

// Gives an errno value. Whoever shares the descriptor may have made it non-blocking.
int write_patiently(int fd, std::string_view text) {
    while (!text.empty()) {
        const ssize_t written = write(fd, text.data(), text.size());
        if (written >= 0) {
            text.remove_prefix(written);
        } else if (errno == EAGAIN) {
            pollfd writable{fd, POLLOUT, 0};
            poll(&writable, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

} // namespace

LineRelay::LineRelay() : one_destination_(same_file(STDOUT_FILENO, STDERR_FILENO)) {}

void LineRelay::add(UniqueFd source, int target, std::string tag) {
    sources_.push_back({std::move(source), target, std::move(tag), isatty(target) == 1});
}

bool LineRelay::any_open() const {
    return std::ranges::any_of(sources_, [](const Source& source) { return static_cast<bool>(source.fd); });
}

void LineRelay::run_until(int stop) {
    while (stop >= 0 || any_open()) {
        const bool prompting = std::ranges::any_of(
            sources_, [](const Source& source) { return source.on_terminal && !source.pending.empty(); });
        if (relay_ready(stop, prompting ? static_cast<int>(prompt_delay.count()) : -1))
            return;
    }
}

bool LineRelay::drain() {
    for (Source& source : sources_)
        if (int waiting = 0; source.fd && ioctl(source.fd.get(), FIONREAD, &waiting) == 0 && waiting > 0)
            read_from(source, waiting);
    relay_ready(-1, 0);
    return any_open();
}

// Whether `stop` is readable.
bool LineRelay::relay_ready(int stop, int timeout_ms) {
    std::vector<pollfd> watched;
    watched.reserve(sources_.size() + 1);
    for (const Source& source : sources_)
        watched.push_back({source.fd.get(), POLLIN, 0});
    watched.push_back({stop, POLLIN, 0});
    poll(watched.data(), watched.size(), timeout_ms);
    for (size_t index = 0; index < sources_.size(); ++index) {
        Source& source = sources_[index];
        if (watched[index].revents != 0 && source.fd)
            read_from(source, relay_block_size);
        if (source.on_terminal && Clock::now() - source.pending_since >= prompt_delay)
            emit(source, source.pending.size());
    }
    return watched.back().revents != 0;
}

void LineRelay::read_from(Source& source, size_t limit) {
    const size_t before = source.pending.size();
    if (before == 0)
        source.pending_since = Clock::now();
    source.pending.resize(before + limit);
    const ssize_t length = TEMP_FAILURE_RETRY(read(source.fd.get(), &source.pending[before], limit));
    source.pending.resize(before + std::max<ssize_t>(length, 0));
    if (length <= 0)
        source.fd.reset();

    const std::string_view fresh = std::string_view(source.pending).substr(before);
    const bool progress_bar = source.on_terminal && fresh.contains('\r');
    if (length <= 0 || progress_bar || source.pending.size() > longest_line) {
        emit(source, source.pending.size());
    } else if (const size_t last = fresh.rfind('\n'); last != std::string_view::npos) {
        emit(source, before + last + 1);
        source.pending_since = Clock::now();
    }
}

void LineRelay::emit(Source& source, size_t length) {
    if (length == 0)
        return;
    const Source*& owner = line_owner_[one_destination_ ? STDOUT_FILENO : source.target];
    std::string text = owner != nullptr && owner != &source ? "\n" : "";
    for (std::string_view rest(source.pending.data(), length); !rest.empty();) {
        const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
        if (owner != &source)
            text += source.tag;
        text += line;
        owner = line.ends_with('\n') ? nullptr : &source;
        rest.remove_prefix(line.size());
    }
    source.pending.erase(0, length);

    const int cause = write_patiently(source.target, text);
    if (cause == 0)
        return;
    if (cause != EPIPE)
        error_ = fail_errno(cause, "cannot write the ranks' output").error();
    // The ranks then find their own output broken, as they would have without a relay.
    for (Source& other : sources_)
        if (other.target == source.target)
            other.fd.reset();
}

} // namespace gpurun
