#include "client/launcher/compat/compat.h"

#include "base/files.h"
#include "base/process.h"
#include "base/report.h"
#include "base/version.h"
#include "client/launcher/core/exec.h"
#include "machine/discover.h"
#include "policy/choice.h"

#include <getopt.h>

#include <array>

namespace gpurun {
namespace {

constexpr const char* compat_usage = R"(Usage: {} [OPTION...] [--] COMMAND [ARG...]
Run COMMAND on the discrete GPU, like 'gpurun --discrete'.

      --failsafe          Without a discrete GPU, run COMMAND all the same
      --no-failsafe       Without one, fail (the default)
      --status            Say whether the discrete GPU is on
  -v, --verbose, --debug  Say which GPU was chosen
  -q, --quiet, --silent   Do not (the default)
  -h, --help              Show this help
  -V, --version           Show the version

Accepted and ignored, as there is no second X server and no bridge to it:
  -b, --bridge METHOD
  -c, --vgl-compress METHOD
      --vgl-options OPTIONS
      --primus-ldpath PATH
  -C, --config FILE
  -d, --display DISPLAY
  -l, --ldpath PATH
  -s, --socket FILE
      --no-xorg
)";

enum CompatOption { failsafe = 256, no_failsafe, show_status, ignored };

constexpr std::array compat_options{
    option{"failsafe", no_argument, nullptr, failsafe},
    option{"no-failsafe", no_argument, nullptr, no_failsafe},
    option{"status", no_argument, nullptr, show_status},
    option{"verbose", no_argument, nullptr, 'v'},
    option{"debug", no_argument, nullptr, 'v'},
    option{"quiet", no_argument, nullptr, 'q'},
    option{"silent", no_argument, nullptr, 'q'},
    option{"help", no_argument, nullptr, 'h'},
    option{"version", no_argument, nullptr, 'V'},
    option{"bridge", required_argument, nullptr, 'b'},
    option{"vgl-compress", required_argument, nullptr, 'c'},
    option{"vgl-options", required_argument, nullptr, ignored},
    option{"primus-ldpath", required_argument, nullptr, ignored},
    option{"config", required_argument, nullptr, 'C'},
    option{"display", required_argument, nullptr, 'd'},
    option{"ldpath", required_argument, nullptr, 'l'},
    option{"socket", required_argument, nullptr, 's'},
    option{"no-xorg", no_argument, nullptr, ignored},
    option{},
};

// Panel applets parse this line, so it is worded as Bumblebee's.
int print_bumblebee_status() {
    const Snapshot machine = discover_gpus();
    const auto card = require_gpu(machine, GpuKind::discrete);
    if (card)
        print_text(formatted("Bumblebee status: Ready ({}). X inactive. Discrete video card is {}.\n",
                             version(), (*card)->power.asleep() ? "off" : "on"));
    else
        print_text(formatted("Bumblebee status: Error ({}): {}\n", version(), card.error().message));
    return 0;
}

int refuse_usage(std::string_view name, std::string_view cause) {
    report("{}; see '{} --help'", cause, name);
    return exit_own_failure;
}

} // namespace

std::optional<int> translate_other_launcher(Strings& arguments) {
    const std::string name(arguments.empty() ? "" : base_name(arguments.front()));
    if (name != "optirun" && name != "primusrun" && name != "prime-run")
        return std::nullopt;

    const std::vector<char*> argv = c_array(arguments);
    bool verbose = false;
    bool may_fall_back = false;
    for (int code = 0, word = 1; code != -1; word = optind) {
        code = getopt_long(static_cast<int>(arguments.size()), argv.data(), "+:b:c:C:d:l:s:qvhV",
                           compat_options.data(), nullptr);
        switch (code) {
        case '?':
            return refuse_usage(name, formatted("unknown option '{}'", arguments[word]));
        case ':':
            return refuse_usage(name, formatted("{} needs a value", arguments[word]));
        case 'h':
            print_text(formatted(compat_usage, name));
            return 0;
        case 'V':
            print_text(formatted("{} (gpurun) {}\n", name, version()));
            return 0;
        case show_status:
            return print_bumblebee_status();
        case 'q':
        case 'v':
            verbose = code == 'v';
            break;
        case failsafe:
        case no_failsafe:
            may_fall_back = code == failsafe;
            break;
        default:
            break;
        }
    }
    if (static_cast<size_t>(optind) >= arguments.size())
        return refuse_usage(name, "no command given");

    Strings translated{name};
    if (!may_fall_back || best_gpu(discover_gpus(), GpuKind::discrete) != nullptr)
        translated.emplace_back("--discrete");
    if (verbose)
        translated.emplace_back("--verbose");
    translated.emplace_back("--");
    translated.insert(translated.end(), arguments.begin() + optind, arguments.end());
    arguments = std::move(translated);
    return std::nullopt;
}

} // namespace gpurun
