#pragma once

#include "base/json.h"
#include "base/process.h"
#include "tests/support/locations.h"

#include <functional>

namespace gpurun {

// The value, or an exception that fails the test with the error's message.
template <typename T>
T must(Result<T> result) {
    if (!result)
        throw std::runtime_error(result.error().message);
    if constexpr (!std::is_void_v<T>)
        return std::move(*result);
}

// Polls until `condition` holds. The limit only ends a failing test: it is no measure of speed.
bool eventually(const std::function<bool()>& condition,
                std::chrono::seconds limit = std::chrono::seconds(30));

// A program running beside the test, in a session of its own. It is killed with its group at the end.
class Background {
public:
    explicit Background(Spawn request);
    Background(Background&& other) noexcept;
    ~Background();

    pid_t pid() const { return pid_; }
    // Standard output and error so far.
    std::string output() const;
    // Its shell_status().
    int wait();

private:
    pid_t pid_ = 0;
    UniqueFd log_;
    std::optional<int> status_;
};

// A temporary directory with a home and settings of its own, for running the real programs.
// PATH has the sandbox's bin/, then the built programs, then the system's.
class Sandbox {
public:
    Sandbox();
    Sandbox(const Sandbox&) = delete;
    ~Sandbox();

    std::string path(const std::string& relative = "") const;
    // These make parent directories and give the whole path.
    std::string write(const std::string& relative, std::string_view content, mode_t mode = 0644) const;
    std::string link(const std::string& relative, const std::string& target) const;
    // Compiles C source; `flags` come last, so they can name libraries.
    std::string compile(const std::string& relative, std::string_view source,
                        const Strings& flags = {}) const;

    Spawn command(const Strings& argv) const;
    Captured run(const Strings& argv) const;
    Captured shell(const std::string& script) const { return run({"sh", "-c", script}); }
    // The document that a command prints; throws if there is none.
    Json run_json(const Strings& argv) const;
    Background start(const Strings& argv) const { return Background(command(argv)); }

    Environment environment;

private:
    std::string root_;
};

} // namespace gpurun
