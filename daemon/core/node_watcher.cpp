#include "daemon/core/node_watcher.h"

#include <sys/inotify.h>

#include <array>

namespace gpurun {

NodeWatcher::NodeWatcher(const EventLoop& loop, std::function<void(const std::string&)> opened)
    : opened_(std::move(opened)), inotify_(inotify_init1(IN_CLOEXEC | IN_NONBLOCK)),
      watch_(loop.on_readable(inotify_.get(), [this] { read_events(); })) {}

void NodeWatcher::watch_directory(const std::string& directory) {
    if (const int id = inotify_add_watch(inotify_.get(), directory.c_str(), IN_OPEN | IN_ONLYDIR); id >= 0)
        directories_[id] = directory;
}

void NodeWatcher::stop() {
    for (const auto& [id, directory] : std::exchange(directories_, {}))
        inotify_rm_watch(inotify_.get(), id);
}

void NodeWatcher::read_events() {
    alignas(inotify_event) std::array<char, 4096> buffer;
    const ssize_t length = read(inotify_.get(), buffer.data(), buffer.size());
    for (ssize_t offset = 0; offset < length;) {
        const auto* event = reinterpret_cast<const inotify_event*>(buffer.data() + offset);
        offset += static_cast<ssize_t>(sizeof *event + event->len);
        if (const auto directory = directories_.find(event->wd);
            directory != directories_.end() && event->len > 0)
            opened_(directory->second + "/" + event->name);
    }
}

} // namespace gpurun
