#pragma once

#include "bus/event_loop.h"

namespace gpurun {

// A hidden gpurunctl subcommand that loads NVIDIA's libraries in the daemon's stead. It talks on a socket,
// and so also ends if the daemon is killed.
class Helper {
public:
    explicit Helper(const EventLoop& loop) : loop_(loop) {}
    Helper(const Helper&) = delete;

    // `on_line` is given each line that it prints. `on_end` is called if it ends by itself.
    Result<> start(const std::string& subcommand, std::function<void(std::string_view)> on_line,
                   std::function<void()> on_end);
    bool running() const { return pid_ != 0; }
    void send_line(const std::string& line) const;

    // Closing the driver takes a while, which only the second of these waits for.
    void stop();
    void stop_and_wait();

private:
    pid_t kill_process();

    const EventLoop& loop_;
    pid_t pid_ = 0;
    UniqueFd socket_;
    Watch watch_;
    std::string unfinished_line_;
};

} // namespace gpurun
