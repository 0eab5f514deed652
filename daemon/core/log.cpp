#include "daemon/core/log.h"

#include "base/environment.h"
#include "base/report.h"

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <sys/stat.h>
#include <systemd/sd-journal.h>
#include <unistd.h>

namespace gpurun {
namespace {

int least_priority = LOG_INFO;

bool standard_error_is_journal() {
    struct stat stream{};
    return fstat(STDERR_FILENO, &stream) == 0 &&
           Environment::current().value("JOURNAL_STREAM") == formatted("{}:{}", stream.st_dev, stream.st_ino);
}

} // namespace

void show_debug_messages() {
    least_priority = LOG_DEBUG;
}

void log_message(int priority, std::string_view message, const Strings& fields) {
    if (priority > least_priority)
        return;
    static const bool journal = standard_error_is_journal();
    if (!journal)
        return report_line(message);
    Strings entry{formatted("MESSAGE={}", message), formatted("PRIORITY={}", priority)};
    entry.insert(entry.end(), fields.begin(), fields.end());
    std::vector<iovec> pieces;
    for (std::string& field : entry) {
        field = printable(field);
        pieces.push_back({field.data(), field.size()});
    }
    sd_journal_sendv(pieces.data(), static_cast<int>(pieces.size()));
}

} // namespace gpurun
