#include "base/files.h"
#include "base/report.h"
#include "base/version.h"
#include "client/launcher/compat/compat.h"
#include "client/launcher/core/exec.h"
#include "client/launcher/jobs/jobs.h"
#include "client/launcher/plain_launch.h"
#include "policy/nesting.h"

namespace {

using namespace gpurun;

Result<int> run(Strings arguments) {
    if (const auto status = translate_other_launcher(arguments))
        return *status;
    const auto options = parse_launch_options(arguments);
    if (!options)
        return fail(options.error());
    if (options->help || options->version) {
        print_text(options->help ? std::string(launcher_usage) : formatted("gpurun {}\n", version()));
        return 0;
    }

    Command command{
        .argv = options->command, .directory = real_path("."), .environment = Environment::current()};
    if (const auto executable = find_executable(command); !executable)
        return report_exec_failure(executable.error());
    undo_steering(command.environment);
    return options->is_job() ? run_job(*options, std::move(command))
                             : run_plain(*options, std::move(command));
}

} // namespace

int main(int argc, char** argv) {
    const Result<int> status = run(Strings(argv, argv + argc));
    if (!status)
        report_line(status.error().message);
    return status.value_or(exit_own_failure);
}
