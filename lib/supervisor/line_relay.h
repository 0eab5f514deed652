#pragma once

#include "base/process.h"

#include <array>

namespace gpurun {

// Copies the output of several processes to this one's, a whole line at a time.
class LineRelay {
public:
    LineRelay();

    // `target` is STDOUT_FILENO or STDERR_FILENO. `tag` starts each line.
    void add(UniqueFd source, int target, std::string tag);

    // Relays until `stop` is readable or, if it is -1, until every source has ended.
    void run_until(int stop);
    // Relays what has been written so far, and tells whether any source is still open.
    bool drain();
    // Why output was lost, if it was for any reason but a reader that left.
    const std::optional<Error>& error() const { return error_; }

private:
    struct Source {
        UniqueFd fd;
        int target;
        std::string tag;
        bool on_terminal;
        std::string pending; // An unfinished line.
        Clock::time_point pending_since;
    };

    bool relay_ready(int stop, int timeout_ms);
    void read_from(Source& source, size_t limit);
    void emit(Source& source, size_t length);
    bool any_open() const;

    std::vector<Source> sources_;
    bool one_destination_;
    // For each target, the source whose line stands unfinished there.
    std::array<const Source*, 3> line_owner_{};
    std::optional<Error> error_;
};

} // namespace gpurun
