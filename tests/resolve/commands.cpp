#include "tests/resolve/commands.h"

namespace gpurun {

Commands::Commands() {
    compile("bin/solver",
            R"(__attribute__((section(".nv_fatbin"))) const char kernel[] = "k"; int main() {})");
    compile("bin/editor", "int main() {}");
    environment.set("XDG_DATA_DIRS", path("share"));
}

Json Commands::explain(const std::string& command, const std::string& assignments) const {
    return run_json({"sh", "-c", assignments + " gpurunctl explain --json --no-cache -- " + command});
}

std::string Commands::need_of(const std::string& command, const std::string& assignments) const {
    const Json answer = explain(command, assignments);
    return answer.at("compute") == true ? "compute" : answer.at("verdict").get<std::string>();
}

void Commands::copy(const std::string& from, const std::string& to) const {
    must_run(shell_join(Strings{"install", "-D", from, to}));
}

void Commands::must_run(const std::string& line) const {
    if (const Captured result = shell(line); result.status != 0)
        throw std::runtime_error(line + ": " + result.error);
}

} // namespace gpurun
