#include "base/report.h"

#include "base/files.h"

namespace gpurun {

void report_line(std::string_view message) {
    std::ignore =
        write_all(STDERR_FILENO, formatted("{}: {}\n", program_invocation_short_name, printable(message)));
}

} // namespace gpurun
