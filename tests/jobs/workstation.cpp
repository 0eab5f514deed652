#include "tests/jobs/workstation.h"

#include "holders/processes.h"

#include <algorithm>

namespace gpurun {

std::string card_uuid(unsigned card) {
    return formatted("GPU-a0{}00000-5117-4a7e-9d00-000000000000", card);
}

Strings lines_of(std::string_view text) {
    const auto lines = split(text, "\n");
    return {lines.begin(), lines.end()};
}

testing::AssertionResult says(const Background& program, std::string_view text) {
    if (eventually([&] { return program.output().contains(text); }))
        return testing::AssertionSuccess();
    return testing::AssertionFailure() << "it printed only: " << program.output();
}

Workstation::Workstation(const std::string& machine, WithDaemon with_daemon)
    : Simulation(machine, with_daemon) {}

Workstation::~Workstation() {
    // A launcher that outlives its daemon starts another.
    eventually([&] {
        kill_processes("");
        return processes("").empty();
    });
}

std::string Workstation::output_of(const std::string& script) const {
    const Captured captured = shell(script);
    EXPECT_EQ(captured.status, 0) << script << "\n" << captured.output << captured.error;
    return std::string(trim(captured.output));
}

std::string Workstation::refusal_of(const std::string& script) const {
    const Captured captured = shell(script);
    EXPECT_EQ(captured.status, 125) << script << "\n" << captured.output << captured.error;
    return captured.error;
}

Background Workstation::launch_until(std::string_view text, const std::string& command) const {
    Background program = launch(command);
    if (const auto said = says(program, text); !said)
        throw std::runtime_error(command + ": " + said.message());
    return program;
}

Background Workstation::hold(const std::string& options, const std::string& until) const {
    return launch_until("ready", formatted("gpurun {} use-card --until {}", options, until));
}

void Workstation::set_card(unsigned card, const Json& changes) const {
    const std::string file = testbed.root() + "/stand-in/cards.json";
    Json cards = must(parse_json(must(read_file(file))));
    cards.at(card).merge_patch(changes);
    must(replace_file(file, dump_json(cards), 0644));
}

void Workstation::set_job_settings(const std::string& lines) const {
    write("etc/config.toml", "[jobs]\n" + lines + "\n");
}

std::vector<pid_t> Workstation::processes(std::string_view part) const {
    std::vector<pid_t> found;
    for (const pid_t pid : all_processes()) {
        std::string command = read_attribute(formatted("/proc/{}/cmdline", pid));
        std::ranges::replace(command, '\0', ' ');
        if (command.contains(part) &&
            read_file(formatted("/proc/{}/environ", pid)).value_or("").contains("HOME=" + path("home")))
            found.push_back(pid);
    }
    return found;
}

void Workstation::kill_processes(std::string_view part) const {
    for (const pid_t pid : processes(part))
        kill(pid, SIGKILL);
}

} // namespace gpurun
