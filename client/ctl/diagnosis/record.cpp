#include "base/files.h"
#include "client/ctl/cli/output.h"
#include "client/ctl/diagnosis/commands.h"
#include "client/ctl/diagnosis/look.h"
#include "doctor/recording.h"
#include "doctor/setup_facts.h"
#include "names/names.h"

#include <fcntl.h>

namespace gpurun {
namespace {

Result<> write_to_new_file(const std::string& path, std::string_view text) {
    const UniqueFd file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
    if (!file && errno == EEXIST)
        return fail("{} exists already; remove it or choose another name", path);
    if (!file || !write_all(file.get(), text))
        return fail_errno(errno, "cannot write {}", path);
    return {};
}

Result<int> record_machine(const std::string& file, Format format) {
    const Environment environment = Environment::current();
    SystemReader system(environment);
    const Snapshot machine = describe_machine();
    // The reader keeps whatever `why` and `doctor` would look at.
    gather_setup_facts(system, machine, environment, observe_activity(system, machine),
                       CudaCheck::if_harmless);
    keep_devices(system, machine);
    const std::string recording = write_recording(system, machine, personal_names(environment));

    const bool to_file = !file.empty() && file != "-";
    const auto written = to_file                  ? write_to_new_file(file, recording)
                         : format == Format::text ? write_all(STDOUT_FILENO, recording)
                                                  : Result<>();
    if (!written)
        return fail(written.error());
    if (format == Format::json)
        print_json(to_file ? Json{{"file", file}} : Json{{"recording", recording}});
    return 0;
}

} // namespace

void add_record_command(CommandLine& gpurunctl) {
    CommandLine record = gpurunctl.subcommand(
        "record", "Write this machine to a file for a bug report, without names or serial numbers");
    auto& file = record.make_options<std::string>();
    record.optional_argument("FILE", file, "A new file; by default, standard output");
    record.action([&](Format format) { return record_machine(file, format); });
}

} // namespace gpurun
