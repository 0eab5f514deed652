#pragma once

#include "base/files.h"
#include "tests/simulator/simulation.h"

#include <gmock/gmock.h>

namespace gpurun {

inline const std::string card = "0000:01:00.0";

// The simulated laptop with its daemon, which holds a card until it has a reason to let go.
class Laptop : public testing::Test, public Simulation {
protected:
    explicit Laptop(const std::string& machine = "laptop") : Simulation(machine, WithDaemon::no) {
        write("etc/config.toml", "[power]\nwake_grace = \"1h\"\n");
        start_daemon();
    }

    bool becomes(const std::string& name, const std::string& value, const std::string& address = card) const {
        return eventually([&] { return attribute(address, name) == value; });
    }

    Json programs() const { return run_json({"gpurunctl", "status", "--json"}).at("programs"); }
    bool comes_to_have_programs(size_t count) const {
        return eventually([&] { return programs().size() == count; });
    }

    // A shell command that waits for proceed(step).
    std::string wait_for(const std::string& step) const {
        return formatted("until [ -e {} ]; do sleep 0.02; done", path(step));
    }
    void proceed(const std::string& step) const { write(step, ""); }
};

} // namespace gpurun
