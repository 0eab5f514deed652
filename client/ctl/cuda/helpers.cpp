#include "client/ctl/cuda/helpers.h"

#include "base/files.h"
#include "client/ctl/cli/output.h"
#include "cuda/card_probe.h"
#include "cuda/start_up.h"

#include <iostream>
#include <limits>

namespace gpurun {
namespace {

Result<int> answer_card_queries(Format /*format*/) {
    CardProbe probe;
    for (std::string line; std::getline(std::cin, line);) {
        const auto query = decode_text<CardQuery>(line);
        const CardReport report = query ? probe.answer(*query) : CardReport{.error = query.error().message};
        if (const auto written = write_all(STDOUT_FILENO, dump_json(report) + "\n"); !written)
            return fail(written.error());
    }
    return 0;
}

// cuInit is all that is worth holding. A context as well would cost half a gigabyte of the card's
// memory, count as a compute process, and make other programs start more slowly.
Result<int> keep_driver_warm(Format /*format*/) {
    std::optional<Cuda> cuda;
    if (const CudaStart start = start_cuda(cuda); !start.ok)
        return fail(to_error(start));
    if (const auto written = write_all(STDOUT_FILENO, "ready\n"); !written)
        return fail(written.error());
    std::cin.ignore(std::numeric_limits<std::streamsize>::max());
    return 0;
}

Result<int> check_cuda_start(Format /*format*/) {
    std::optional<Cuda> cuda;
    print_json(start_cuda(cuda));
    return 0;
}

Result<int> list_visible_cards(Format /*format*/) {
    std::optional<Cuda> cuda;
    const CudaStart start = start_cuda(cuda);
    if (!start.ok && start.code != cu::error_no_device)
        return fail(to_error(start));
    return attempt([&] {
        VisibleCards visible;
        for (int ordinal = 0; ordinal < start.devices; ++ordinal) {
            visible.addresses.push_back(cuda->device_address(ordinal));
            visible.uuids.push_back(cuda->device_uuid(ordinal));
        }
        print_json(visible);
        return 0;
    });
}

} // namespace

void add_cuda_helpers(CommandLine& gpurunctl) {
    gpurunctl.subcommand("cuda-probe").action(answer_card_queries);
    gpurunctl.subcommand("cuda-warm").action(keep_driver_warm);
    gpurunctl.subcommand("cuda-visible").action(list_visible_cards);
    gpurunctl.subcommand("cuda-check").action(check_cuda_start);
}

} // namespace gpurun
