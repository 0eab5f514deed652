#include "client/launcher/core/launch.h"

#include "base/files.h"

namespace gpurun {

void print_command(const Command& command) {
    Strings words{"env"};
    Strings assignments;
    for (const auto& [name, value] : command.environment.changes_from(Environment::current())) {
        if (!value)
            words.insert(words.end(), {"-u", name});
        else if (name != "GPURUN_STEERING")
            assignments.push_back(name + "=" + *value);
    }
    words.insert(words.end(), assignments.begin(), assignments.end());
    words.insert(words.end(), command.argv.begin(), command.argv.end());
    std::ignore = write_all(STDOUT_FILENO, printable(shell_join(words)) + "\n");
}

} // namespace gpurun
