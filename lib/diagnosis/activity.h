#pragma once

#include "holders/holders.h"

namespace gpurun {

// One time that a card was resumed, as the kernel's tracepoints reported it.
struct Wake {
    enum class By { process, kernel, daemon };

    uint64_t serial = 0; // Counts up from the daemon's start.
    std::string gpu;
    uint64_t age_ms = 0;
    By by = By::process;
    pid_t pid = 0;
    std::optional<uid_t> uid; // Nothing if the process had gone before it could be looked at.
    std::string name;
    std::string parent; // The name of the process that started it.
};

// A program that gpurun launched on a card.
struct LeasedProgram {
    std::string gpu;
    pid_t pid = 0;
    uid_t uid = 0;
    std::string name;
};

// What goes on on the GPUs, as far as this user may know.
struct Activity {
    std::vector<Holder> holders;
    bool holders_complete = true;
    bool daemon_running = false;
    std::vector<LeasedProgram> launches;
    Strings held;              // The cards that the daemon keeps on for a launch.
    std::vector<Wake> wakes;   // The oldest first.
    std::string tracing_error; // Why there are no wakes, when they cannot be traced.
};

void to_json(Json& json, const Wake& wake);
void from_json(const Json& json, Wake& wake);
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LeasedProgram, gpu, pid, uid, name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Activity, holders, holders_complete, daemon_running, launches,
                                                held, wakes, tracing_error)

// Blanks the name of every process that belongs, or may have belonged, to another person. System services
// stay named.
void hide_other_users(Activity& activity, uid_t viewer);

// "firefox (4242)", also for one that hide_other_users() has blanked.
std::string name_process(std::string_view name, pid_t pid);
// "nvidia-smi, started by waybar"
std::string name_waker(const Wake& wake);

} // namespace gpurun
