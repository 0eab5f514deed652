#pragma once

#include "base/files.h"
#include "tests/simulator/simulation.h"

#include <gmock/gmock.h>

namespace gpurun {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::UnorderedElementsAre;

// The cards of the machine cuda-4.
inline const Strings card_address{"0000:13:00.0", "0000:14:00.0", "0000:83:00.0", "0000:84:00.0"};
std::string card_uuid(unsigned card);

Strings lines_of(std::string_view text);
// Whether the program prints `text` before long.
testing::AssertionResult says(const Background& program, std::string_view text);

// A simulated machine on which people run jobs. Whatever they leave running is killed at the end.
class Workstation : public Simulation {
public:
    explicit Workstation(const std::string& machine = "cuda-4", WithDaemon with_daemon = WithDaemon::no);
    ~Workstation();

    // The standard output of a script that must succeed.
    std::string output_of(const std::string& script) const;
    // The error of a command that gpurun must refuse.
    std::string refusal_of(const std::string& script) const;
    // The process is the command's own.
    Background launch(const std::string& command) const { return start({"sh", "-c", "exec " + command}); }
    // Returns once the command has printed `text`.
    Background launch_until(std::string_view text, const std::string& command) const;
    // A job that runs until the file `until` exists.
    Background hold(const std::string& options, const std::string& until = "never") const;

    // Changes what the stand-in driver says of a card.
    void set_card(unsigned card, const Json& changes) const;
    void set_job_settings(const std::string& lines) const;

    Json jobs() const { return run_json({"gpurunctl", "jobs", "--json"}).at("jobs"); }
    bool is_idle() const { return run({"gpurun", "--gpus", "all", "--no-wait", "true"}).status == 0; }
    // The living processes on this machine whose command line, with spaces between its words, has `part`.
    std::vector<pid_t> processes(std::string_view part) const;
    void kill_processes(std::string_view part) const;
};

} // namespace gpurun
