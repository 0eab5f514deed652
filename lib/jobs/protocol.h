#pragma once

// What launchers, gpurunctl and the daemon say to each other about jobs.
//
// A launcher sends "reserve" with a JobRequest and keeps the connection for as long as the job lives.
// The daemon refuses, or answers with events: "waiting" (again after each "watch-place"), one "claim" with a
// descriptor for each slot, "granted" with a Grant, and perhaps "cancelled" or "expired". After a restart of
// the daemon, and when the launcher leaves stragglers behind, the request is sent again with its grant.

#include "base/json.h"
#include "scheduling/pipelines.h"
#include "scheduling/slot.h"

#include <sys/types.h>

namespace gpurun {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Demand, count, memory_bytes, allowed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(PipeEnds, input, output)

// Holds the id of the job that a program is part of.
inline constexpr std::string_view job_variable = "GPURUN_JOB";

struct GrantedSlot {
    std::string address;
    unsigned instance = 0;
    std::string uuid;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(GrantedSlot, address, instance, uuid)

struct Grant {
    JobId id = 0;
    JobId parent = 0; // The job whose reservation this one subdivides.
    Ticket started = 0;
    uint64_t memory_bytes = 0; // On each slot; 0 for all of it.
    std::vector<GrantedSlot> slots;
    // Cards that have failed or are split, so that CUDA's ordinals after them are not certain.
    Strings irregular;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Grant, id, parent, started, memory_bytes, slots, irregular)

inline constexpr size_t longest_command_shown = 4096;

// The ranks that one mpirun has started on this machine.
struct Gang {
    std::string name; // Empty for a job that is in none.
    unsigned size = 0;
    unsigned rank = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Gang, name, size, rank)

struct JobRequest {
    Demand demand;
    std::string command;
    PipeEnds pipes;
    Gang gang;
    Ticket since = 0;
    bool may_wait = true;
    Grant grant;            // Of a job that is already running.
    bool lingering = false; // Only stragglers are left.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(JobRequest, demand, command, pipes, gang, since, may_wait,
                                                grant, lingering)

inline constexpr uid_t unknown_user = -1;

// An entry in the answer to "jobs".
struct JobSummary {
    JobId id = 0;
    JobId parent = 0;
    uid_t uid = 0;
    std::string state; // waiting, running or lingering
    unsigned count = 0;
    uint64_t memory_bytes = 0;
    Strings gpus;
    int64_t seconds = 0; // Since it began to wait, or to run; -1 in a job of another daemon.
    std::string command; // Empty in another user's job.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(JobSummary, id, parent, uid, state, count, memory_bytes, gpus,
                                                seconds, command)

template <typename Body>
Json tagged(std::string_view key, std::string_view name, const Body& body) {
    Json message = body;
    message[std::string(key)] = name;
    return message;
}

} // namespace gpurun
