#include "client/launcher/core/options.h"

#include "base/process.h"

#include <getopt.h>

#include <array>

namespace gpurun {

const std::string_view launcher_usage = R"(Usage: gpurun [OPTION...] [--] COMMAND [ARG...]
Run COMMAND on the GPU that suits it.

Choosing a GPU (by default gpurun looks at the program):
  -d, --discrete          Use the most capable discrete GPU
  -i, --integrated        Use the integrated GPU
      --gpu ID            Use this GPU: an index, a PCI address or a UUID
      --isolate           Keep the program from opening any other GPU

Compute jobs:
      --gpus N|all        Reserve whole cards
      --mem SIZE          Share cards, reserving SIZE of each one's memory (20G)
      --per-gpu           Start one rank for each card
      --ranks N           Start N ranks
      --tag-output        Begin each line of output with its rank
      --no-wait           Fail if the cards are not free now
      --timeout DURATION  Fail if they are not free within DURATION (30s, 5m)

  -n, --dry-run           Print what would be run, and run nothing
  -v, --verbose           Say which GPU was chosen and why
  -h, --help              Show this help
      --version           Show the version

The exit status is the program's, or 125 if gpurun fails, 126 if COMMAND cannot
be executed, and 127 if it is not found.
)";

namespace {

enum LongOption { gpu = 256, isolate, gpus, mem, per_gpu, ranks, tag_output, no_wait, timeout, show_version };

constexpr std::array long_options{
    option{"discrete", no_argument, nullptr, 'd'},
    option{"integrated", no_argument, nullptr, 'i'},
    option{"gpu", required_argument, nullptr, gpu},
    option{"isolate", no_argument, nullptr, isolate},
    option{"gpus", required_argument, nullptr, gpus},
    option{"mem", required_argument, nullptr, mem},
    option{"per-gpu", no_argument, nullptr, per_gpu},
    option{"ranks", required_argument, nullptr, ranks},
    option{"tag-output", no_argument, nullptr, tag_output},
    option{"no-wait", no_argument, nullptr, no_wait},
    option{"timeout", required_argument, nullptr, timeout},
    option{"dry-run", no_argument, nullptr, 'n'},
    option{"verbose", no_argument, nullptr, 'v'},
    option{"help", no_argument, nullptr, 'h'},
    option{"version", no_argument, nullptr, show_version},
    option{},
};

Result<unsigned> parse_count(std::string_view text) {
    const auto count = parse_integer<unsigned>(trim(text));
    if (!count || *count == 0 || *count > max_ranks)
        return fail("'{}' is not a number from 1 to {}", text, max_ranks);
    return *count;
}

template <typename T>
Result<> store(std::string_view name, Result<T> parsed, std::optional<T>& value) {
    if (!parsed)
        return fail("{}: {}", name, parsed.error().message);
    value = *parsed;
    return {};
}

Result<> choose_kind(GpuKind kind, LaunchOptions& options) {
    if (options.kind && options.kind != kind)
        return fail("--discrete and --integrated exclude each other; give one");
    options.kind = kind;
    return {};
}

Result<> apply_option(int code, std::string_view value, LaunchOptions& options) {
    const auto enable = [](bool& flag) {
        flag = true;
        return Result<>();
    };
    switch (code) {
    case 'd':
        return choose_kind(GpuKind::discrete, options);
    case 'i':
        return choose_kind(GpuKind::integrated, options);
    case gpu:
        options.gpu = value;
        return {};
    case isolate:
        return enable(options.isolate);
    case gpus:
        options.gpus.reset();
        options.all_gpus = lowercase(trim(value)) == "all";
        return options.all_gpus ? Result<>()
                                : store("--gpus takes a count or 'all'", parse_count(value), options.gpus);
    case mem:
        return store("--mem", parse_size(value), options.memory);
    case per_gpu:
        return enable(options.per_gpu);
    case ranks:
        return store("--ranks", parse_count(value), options.ranks);
    case tag_output:
        return enable(options.tag_output);
    case no_wait:
        return enable(options.no_wait);
    case timeout:
        return store("--timeout", parse_duration(value), options.timeout);
    case 'n':
        return enable(options.dry_run);
    case 'v':
        return enable(options.verbose);
    case 'h':
        return enable(options.help);
    default:
        return enable(options.version);
    }
}

Result<> check_combination(const LaunchOptions& options) {
    if (options.command.empty())
        return fail("no command given; see 'gpurun --help'");
    if (options.kind && options.gpu)
        return fail("--gpu and --{} exclude each other; give one", to_string(*options.kind));
    if (options.kind == GpuKind::integrated && options.is_job())
        return fail("jobs run on discrete cards; leave out --integrated");
    if (options.per_gpu && options.ranks)
        return fail("--per-gpu and --ranks exclude each other; give one");
    if (options.no_wait && options.timeout)
        return fail("--no-wait and --timeout exclude each other; give one");
    if ((options.no_wait || options.timeout) && !options.is_job())
        return fail("--no-wait and --timeout limit the wait for a reservation; add --gpus or --mem");
    if (options.tag_output && !options.per_gpu && !options.ranks)
        return fail("--tag-output tags ranks; add --per-gpu or --ranks");
    return {};
}

} // namespace

Result<LaunchOptions> parse_launch_options(const Strings& arguments) {
    LaunchOptions options;
    const std::vector<char*> argv = c_array(arguments);
    const int argc = static_cast<int>(arguments.size());
    optind = 0;
    while (true) {
        const int word = std::max(optind, 1);
        const int code = getopt_long(argc, argv.data(), "+:dinvh", long_options.data(), nullptr);
        if (code == -1)
            break;
        if (code == '?')
            return fail("unknown option '{}'; see 'gpurun --help'", arguments[word]);
        if (code == ':')
            return fail("{} needs a value; see 'gpurun --help'", arguments[word]);
        if (auto applied = apply_option(code, optarg != nullptr ? optarg : "", options); !applied)
            return fail(applied.error());
    }
    options.command.assign(arguments.begin() + std::min(optind, argc), arguments.end());
    if (auto checked = check_combination(options); !checked && !options.help && !options.version)
        return fail(checked.error());
    return options;
}

} // namespace gpurun
