#include "client/ctl/cuda/selftest_command.h"

#include "base/environment.h"
#include "client/ctl/cuda/selftest_report.h"
#include "cuda/card_probe.h"
#include "cuda/start_up.h"
#include "machine/discover.h"
#include "units/units.h"

#include <algorithm>

namespace gpurun {
namespace {

Result<size_t> parse_buffer_size(const std::string& text) {
    constexpr uint64_t smallest = uint64_t{1} << 20;
    constexpr uint64_t largest = uint64_t{2} << 30;
    const auto bytes = parse_size(text);
    if (!bytes)
        return fail("--size: {}", bytes.error().message);
    if (*bytes < smallest || *bytes > largest)
        return fail("--size must be between {} and {}", format_size(smallest), format_size(largest));
    return *bytes;
}

// Cards are called by gpurun's index, which neither a mask nor CUDA's order changes.
std::string label_of(const Snapshot& machine, const std::string& address) {
    const Gpu* gpu = machine.find(address);
    return gpu != nullptr ? formatted("GPU {}", gpu->index) : address;
}

// Throws DriverError.
std::vector<VisibleCard> visible_cards(const Cuda& cuda, int count, const Snapshot& machine) {
    std::vector<VisibleCard> cards;
    for (int ordinal = 0; ordinal < count; ++ordinal) {
        const std::string address = cuda.device_address(ordinal);
        cards.push_back({{ordinal, label_of(machine, address)},
                         address,
                         cuda.device_name(ordinal),
                         cuda.device_uuid(ordinal)});
    }
    std::ranges::stable_sort(cards, {}, &VisibleCard::address);
    return cards;
}

// CUDA leaves a failed card out without a word, and the others passing must not hide that.
void account_for_missing_cards(const Snapshot& machine, const std::vector<VisibleCard>& visible,
                               SelftestReport& report) {
    if (Environment::current().get("CUDA_VISIBLE_DEVICES"))
        return;
    CardQuery missing;
    for (const Gpu& gpu : machine.gpus)
        if (gpu.uses_nvidia_driver() && !std::ranges::contains(visible, gpu.address, &VisibleCard::address))
            missing.addresses.push_back(gpu.address);
    const CardReport answer = CardProbe().answer(missing);
    for (size_t i = 0; i < missing.addresses.size(); ++i) {
        const std::string label = label_of(machine, missing.addresses[i]);
        const Card card = answer.error.empty() ? answer.cards[i] : Card{};
        if (card.hidden || card.error.empty())
            report.note(formatted("{} is not tested: CUDA does not offer it to this process.", label));
        else
            report.add({.name = "context", .workers = {label}, .stage = 1, .result = {card.error}});
    }
}

Result<int> run_selftest_command(const std::string& size, Format format) {
    const auto bytes = parse_buffer_size(size);
    if (!bytes)
        return fail(bytes.error());
    std::optional<Cuda> cuda;
    const CudaStart start = start_cuda(cuda);
    if (!start.ok)
        return fail(to_error(start));
    const Snapshot machine = discover_gpus();
    const auto cards = attempt([&] { return visible_cards(*cuda, start.devices, machine); });
    if (!cards)
        return fail(cards.error());

    SelftestReport report(format, *cards, start.driver_version, *bytes);
    account_for_missing_cards(machine, *cards, report);
    run_selftest(*cuda, {cards->begin(), cards->end()}, *bytes, report.observer());
    return report.conclude() ? 0 : exit_failed;
}

} // namespace

void add_selftest_command(CommandLine& gpurunctl) {
    CommandLine command =
        gpurunctl.subcommand("selftest", "Run CUDA workloads on the cards, and check the results");
    auto& size = command.make_options<std::string>() = "64M";
    command.option("--size", "SIZE", size, "The size of each buffer (default: 64M)");
    command.action([&size](Format format) { return run_selftest_command(size, format); });
}

} // namespace gpurun
