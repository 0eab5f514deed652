#pragma once

#include "client/launcher/jobs/daemon_link.h"
#include "jobs/protocol.h"
#include "supervisor/supervisor.h"
#include "units/units.h"

namespace gpurun {

// Cards that a daemon has granted. The claims on them are this job's own, and outlast the daemon.
class Reservation : public Tenancy {
public:
    Reservation(const Environment& environment, JobRequest request)
        : link_(environment), request_(std::move(request)) {}

    // Waits for the job's turn.
    Result<> acquire(std::optional<Duration> timeout);
    const Grant& grant() const { return request_.grant; }

    std::vector<int> descriptors() const override;
    int news_descriptor() const override;
    News read_news() override;
    void linger() override;
    void end() override;

private:
    Result<Message> next_event(Clock::time_point deadline);
    void report_back();

    DaemonLink link_;
    JobRequest request_;
    std::vector<UniqueFd> claims_;
    unsigned silent_daemons_ = 0; // In a row, that went away without a word.
};

} // namespace gpurun
