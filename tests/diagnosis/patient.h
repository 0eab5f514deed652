#pragma once

#include "tests/simulator/simulation.h"

#include <gmock/gmock.h>

namespace gpurun {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// The parts of the simulated laptop.
inline const std::string card = "0000:01:00.0";
inline const std::string audio = "0000:01:00.1";
inline const std::string bridge = "0000:00:01.0";

// A simulated machine to give faults to, and to ask about them.
class Patient : public Simulation {
public:
    explicit Patient(const std::string& machine = "laptop", WithDaemon with_daemon = WithDaemon::no)
        : Simulation(machine, with_daemon) {}

    // Where one of the machine's files really is.
    std::string file(const std::string& path) const { return testbed.root() + path; }
    void remove(const std::string& path) const;
    // Writes a device's attribute, which the simulated kernel then obeys.
    void set(const std::string& address, const std::string& name, const std::string& value) const;
    // Makes a device look awake until its nodes or its power/control are next touched.
    void keep_awake(const std::string& address = card) const;
    void wait_for(const std::string& status, const std::string& address = card) const;
    void set_runtime_d3(const std::string& status) const;
    void make_turing_without_runtime_d3() const;
    void unbind() const;

    // A process called `name` that has the nodes open by the time this returns.
    Background hold(const std::string& name, const Strings& nodes) const;

    // Of the first discrete card.
    Json why() const { return run_json({"gpurunctl", "why", "--json"}).at("gpus").at(0); }
    Json causes() const { return why().at("causes"); }
    // Without the advice to start the daemon.
    Json faults() const;
};

// "forced-on: cannot-sleep" for each.
Strings verdicts(const Json& findings);
// One field of the finding with this id; throws if there is none.
std::string field(const Json& findings, const std::string& id, const std::string& name = "summary");

} // namespace gpurun
