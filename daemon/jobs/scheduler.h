#pragma once

#include "daemon/jobs/job.h"
#include "daemon/jobs/survey.h"
#include "daemon/jobs/warmth.h"
#include "scheduling/fair_queue.h"

namespace gpurun {

// Works in rounds: look at the cards, take in the jobs that had arrived by then, start those that can start.
// Every event begins a round, and a timer does while anything depends on processes that send no events.
class Scheduler {
public:
    Scheduler(Daemon& daemon, Warmth& warmth) : daemon_(daemon), warmth_(warmth), survey_(daemon) {}

    Result<> submit(const Client& client, JobRequest request);
    // The launcher has shown its place in the queue, and wants to hear when that changes.
    void watch_place(const Client& client, JobId id);
    // Answers `client` when the job has ended.
    Result<> cancel(const Client& client, JobId id);

    // Running jobs, then waiting ones in the order of their turns.
    std::vector<const Job*> in_order();

    Strings irregular_cards() const { return survey_.irregular_cards(); }

private:
    // admission.cpp
    void resume(const Client& client, JobRequest request);
    Job& add(JobId id, const Client& client, JobRequest request);
    void admit(Job& job);
    Result<bool> find_parent(Job& job) const;
    Result<> check(const Job& job) const;
    void refuse(JobId id, const Error& error);
    void remove(JobId id);

    // scheduler.cpp
    void request_round();
    void finish_round(Clock::time_point began, bool thorough);
    std::vector<Slot> pool_of(JobId parent) const;
    bool start_jobs_in(JobId parent, FairQueue& queue);
    bool must_hold_back(Job& job, std::vector<Slot> pool, const SlotIndexes& chosen);
    void expedite_partners(const Job& running);
    Result<> start(Job& job, const SlotIndexes& chosen);
    void prepare_cards(Job& job);
    void report_places(bool thorough);
    void refuse_the_hopeless();
    void find_stopped_waiters();
    void expire_stragglers();

    Daemon& daemon_;
    Warmth& warmth_;
    Survey survey_;
    Jobs jobs_;
    std::map<JobId, FairQueue> queues_; // By parent; 0 is the machine's.
    std::set<JobId> stopped_;
    std::set<std::string> to_measure_;
    bool round_wanted_ = false;
    bool pipelines_stale_ = false;
    bool poll_due_ = false;
    Clock::time_point settled_; // After a restart, when every running job will have reported back.
    Watch next_round_;
    Watch poll_;
};

} // namespace gpurun
