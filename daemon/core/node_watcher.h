#pragma once

#include "bus/event_loop.h"

#include <map>

namespace gpurun {

// Reports opens of device nodes. It watches their directories, so it needs no access to the devices
// themselves.
class NodeWatcher {
public:
    NodeWatcher(const EventLoop& loop, std::function<void(const std::string& node)> opened);
    NodeWatcher(const NodeWatcher&) = delete;

    void watch_directory(const std::string& directory);
    void stop();

private:
    void read_events();

    std::function<void(const std::string&)> opened_;
    UniqueFd inotify_; // Kept for good: closing one blocks for milliseconds.
    Watch watch_;
    std::map<int, std::string> directories_;
};

} // namespace gpurun
