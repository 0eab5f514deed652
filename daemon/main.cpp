#include "base/paths.h"
#include "base/report.h"
#include "base/version.h"
#include "daemon/allow_sleep.h"
#include "daemon/core/daemon.h"
#include "daemon/core/power_control.h"
#include "daemon/service.h"

#include <getopt.h>

#include <array>

namespace {

using namespace gpurun;

constexpr const char* usage = R"(Usage: gpurund [OPTION...]
Wake GPUs for the programs that need them, and share them between jobs.

  -v, --verbose      Also log each lease and power change
      --allow-sleep  Turn on runtime PM for the discrete cards, and exit
      --hand-back    Undo what a daemon that was killed left forced on, and exit
      --load-nvidia  Load NVIDIA's modules, make its device nodes, and exit
      --embedded     Serve one user's jobs on the socket that is standard input
  -h, --help         Show this help
      --version      Show the version
)";

Result<> hand_back_cards() {
    hand_back_all(power_records(runtime_directory(Environment::current())));
    return {};
}

} // namespace

int main(int argc, char** argv) {
    constexpr std::array options{
        option{"verbose", no_argument, nullptr, 'v'},   option{"allow-sleep", no_argument, nullptr, 'S'},
        option{"hand-back", no_argument, nullptr, 'B'}, option{"load-nvidia", no_argument, nullptr, 'N'},
        option{"embedded", no_argument, nullptr, 'E'},  option{"help", no_argument, nullptr, 'h'},
        option{"version", no_argument, nullptr, 'V'},   option{}};
    Result<> (*mode)() = run_system_daemon;
    for (int letter = 0; (letter = getopt_long(argc, argv, "vh", options.data(), nullptr)) != -1;) {
        switch (letter) {
        case 'v':
            show_debug_messages();
            break;
        case 'S':
            mode = allow_cards_to_sleep;
            break;
        case 'B':
            mode = hand_back_cards;
            break;
        case 'N':
            mode = load_nvidia_driver;
            break;
        case 'E':
            mode = run_embedded_daemon;
            break;
        case 'h':
            print_text(usage);
            return 0;
        case 'V':
            print_text(formatted("gpurund {}\n", version()));
            return 0;
        default:
            return 2;
        }
    }
    if (optind < argc) {
        report("unexpected argument '{}'; see 'gpurund --help'", argv[optind]);
        return 2;
    }
    const Result<> result = mode();
    if (!result)
        log_message(LOG_ERR, result.error().message);
    return result ? 0 : 1;
}
