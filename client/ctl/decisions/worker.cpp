#include "base/files.h"
#include "cache/encoding.h"
#include "client/ctl/decisions/subcommands.h"
#include "decide/remember.h"

namespace gpurun {

// The other end of decide_for_launch().
void add_decision_worker(CommandLine& gpurunctl) {
    struct Options {
        Command command;
        std::string preload;
        std::string library_path;
    };
    CommandLine worker = gpurunctl.subcommand("decide-for-launch");
    auto& options = worker.make_options<Options>();
    worker.option("--directory", "DIR", options.command.directory, "The command's working directory");
    worker.option("--preload", "LIST", options.preload, "The command's LD_PRELOAD");
    worker.option("--library-path", "LIST", options.library_path, "The command's LD_LIBRARY_PATH");
    worker.foreign_command(options.command.argv);
    worker.action([&options](Format) -> Result<int> {
        options.command.environment = Environment::current();
        if (!options.preload.empty())
            options.command.environment.set("LD_PRELOAD", options.preload);
        if (!options.library_path.empty())
            options.command.environment.set("LD_LIBRARY_PATH", options.library_path);
        const auto decided = decide_and_remember(options.command, [](const Decisions& decisions) {
            Encoder answer;
            answer.decisions(decisions);
            std::ignore = write_all(STDOUT_FILENO, answer.record());
        });
        if (!decided)
            return fail(decided.error());
        return 0;
    });
}

} // namespace gpurun
