#pragma once

#include "base/json.h"
#include "daemon/core/power_keeper.h"

namespace gpurun {

inline constexpr size_t max_leases_per_user = 4096;

struct Lease {
    uint64_t id = 0;
    std::string gpu;
    uid_t uid = 0;
    pid_t pid = 0;
    uint64_t start_time = 0; // With the pid, this tells the process from a later one.
    std::string program;     // A name, never a command line.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Lease, id, gpu, uid, pid, start_time, program)

// A lease lasts until its process has ended and every copy of its descriptor is closed. The descriptor is a
// FIFO's, so that a restarted daemon can find it again.
class Leases {
public:
    struct Grant {
        uint64_t id;
        UniqueFd descriptor;
    };

    Leases(const EventLoop& loop, PowerKeeper& power, std::string directory);
    Leases(const Leases&) = delete;

    // Takes over what an earlier daemon granted.
    void restore();

    Result<Grant> acquire(const Gpu& gpu, uid_t uid, pid_t pid, std::string_view program);
    void end(uint64_t id);

    const Lease* find(uint64_t id) const;
    size_t count_on(const std::string& address) const;
    // Other users' programs go unnamed, except to root.
    std::vector<Lease> list_for(uid_t viewer) const;

    Listeners<const Lease&> acquired;
    Listeners<const Lease&> ended;

private:
    struct Entry {
        Lease lease;
        UniqueFd process;
        UniqueFd fifo;
        Watch process_watch;
        Watch fifo_watch;
    };

    std::string file_for(uint64_t id, std::string_view extension) const;
    void remove_files(uint64_t id) const;
    void track(Lease lease, UniqueFd process, UniqueFd fifo);
    void check(uint64_t id);

    const EventLoop& loop_;
    PowerKeeper& power_;
    std::string directory_;
    std::map<uint64_t, Entry> entries_;
    std::map<uid_t, size_t> per_user_;
    std::map<std::string, size_t> per_gpu_;
    uint64_t last_id_ = 0;
};

} // namespace gpurun
