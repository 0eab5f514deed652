#pragma once

#include "invocation/invocation.h"
#include "resolve/resolve.h"

#include <functional>

namespace gpurun {

// The way from a command to its program, so far. It is copied where a script has several ways to go.
struct Trail {
    using Examination = std::function<void(Resolution&)>;

    Evidence evidence;
    std::optional<DesktopEntry> desktop_entry; // One that was launched, or that an image carries.
    Strings argv;                              // Of the program, once it is reached.
    // Reading programs costs more than finding them, so it waits until the trail is chosen.
    std::vector<Examination> examinations;
    // Whether the arguments after argv[0] had no say in where the trail led.
    bool ignores_arguments = true;
    bool ends_in_shell = false;
    int depth = 0;
    std::shared_ptr<int> steps = std::make_shared<int>(0); // Of all the copies together.

    bool reached() const { return !evidence.identity.program.empty(); }
    void note(std::string problem) { add_once(evidence.problems, std::move(problem)); }
    void found(std::string signal, std::string detail);
    void pass(const Strings& links);
    // Ends at the file that `links` lead to.
    void arrive(const Strings& links, const Invocation& call, Examination examination = {});
    // The same for a script or jar that `interpreter` runs; its path is empty if unknown.
    void arrive_in(const std::string& interpreter, const Strings& links, const Invocation& call,
                   Examination examination = {});
};

// Follows `call` to its end. If it leads nowhere, the result is not reached() and says why.
Trail follow(Trail trail, const Invocation& call);

// Each of these knows one kind of interpreter, which is call.argv[0], located if it exists.
// They leave the trail not reached() when no program is named or the one named is missing.
Trail follow_shell(Trail trail, const Invocation& call);
Trail follow_python(Trail trail, const Invocation& call);
Trail follow_java(Trail trail, const Invocation& call);
Trail follow_wine(Trail trail, const Invocation& call);
Trail follow_other_interpreter(Trail trail, const Invocation& call);

// The links to the regular file that an interpreter is given. Empty, with a note on the trail, if there is
// none.
Strings find_operand(Trail& trail, const Invocation& call, const std::string& path);
// The canonical path of call.argv[0], as /proc/PID/exe would show it; empty if it is missing.
std::string executable_of(const Invocation& call);

// The examinations. `path` is canonical.
void examine_elf(const std::string& path, const Invocation& call, Resolution& resolution);
void examine_windows_program(const std::string& path, View& view, Resolution& resolution);
void examine_arguments(const Invocation& call, Resolution& resolution);

Trail follow_app_image(Trail trail, const Invocation& call, const Strings& links);
Trail follow_desktop_file(Trail trail, const Invocation& call, const std::string& path);

} // namespace gpurun
