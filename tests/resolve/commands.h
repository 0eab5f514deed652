#pragma once

#include "tests/support/sandbox.h"

#include <gmock/gmock.h>

namespace gpurun {

// Asks gpurunctl about commands. bin/ holds `solver`, which has CUDA kernels, and `editor`, which has none.
class Commands : public testing::Test, public Sandbox {
protected:
    Commands();

    // Both are text for sh.
    Json explain(const std::string& command, const std::string& assignments = "") const;
    // "compute", "discrete" or "integrated".
    std::string need_of(const std::string& command, const std::string& assignments = "") const;
    std::string program_of(const std::string& command) const { return explain(command).at("program"); }
    std::string reasons_of(const std::string& command) const { return explain(command).at("reasons").dump(); }

    void copy(const std::string& from, const std::string& to) const;
    void script(const std::string& relative, const std::string& body) const {
        write(relative, "#!/bin/sh\n" + body + "\n", 0755);
    }
    void must_run(const std::string& line) const;
    bool has(const std::string& tool) const { return shell("command -v " + tool).status == 0; }
};

} // namespace gpurun
