#include "resolve/trail.h"

#include <algorithm>
#include <functional>

namespace gpurun {

void Trail::found(std::string signal, std::string detail) {
    if (!std::ranges::contains(evidence.findings, signal, &Sighting::signal))
        evidence.findings.push_back({std::move(signal), std::move(detail)});
}

void Trail::pass(const Strings& links) {
    for (const std::string& path : links)
        add_once(evidence.identity.paths, path);
}

void Trail::arrive(const Strings& links, const Invocation& call, Examination examination) {
    pass(links);
    evidence.identity.program = links.back();
    evidence.identity.executable = call.as_seen_inside(links.back());
    argv = call.argv;
    if (examination)
        examinations.push_back(std::move(examination));
    examinations.emplace_back(std::bind_front(examine_arguments, call));

    const auto sets = [&](const char* name) {
        const auto change = call.changes().find(name);
        return change != call.changes().end() && change->second && is_known(*change->second) ? *change->second
                                                                                             : "";
    };
    for (const char* name : {"__NV_PRIME_RENDER_OFFLOAD", "DRI_PRIME"})
        if (sets(name) == "1")
            found("wrapper-offloads", formatted("{}=1", name));
}

void Trail::arrive_in(const std::string& interpreter, const Strings& links, const Invocation& call,
                      Examination examination) {
    arrive(links, call, std::move(examination));
    evidence.identity.executable = interpreter;
    evidence.identity.interpreted = true;
}

Strings find_operand(Trail& trail, const Invocation& call, const std::string& path) {
    Strings links = is_known(path) ? call.follow_links(call.locate(path)) : Strings{};
    if (!links.empty() && call.view().is_file(links.back()))
        return links;
    if (is_known(path))
        trail.note(formatted("cannot read {}: {}", path,
                             links.empty() ? "no such file, or a loop of links" : "not a regular file"));
    return {};
}

std::string executable_of(const Invocation& call) {
    const Strings links = call.argv[0].starts_with('/') ? call.follow_links(call.argv[0]) : Strings{};
    return links.empty() ? "" : call.as_seen_inside(links.back());
}

} // namespace gpurun
