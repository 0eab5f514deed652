#include "daemon/wakes/wake_tracer.h"

#include "base/files.h"
#include "diagnosis/power_facts.h"

#include <array>

namespace gpurun {

// Named after the runtime directory, so that the daemon of a private bus has an instance to itself.
WakeTracer::WakeTracer(Daemon& daemon)
    : daemon_(daemon),
      instance_(
          SystemReader(Environment::current())
              .locate(formatted("/sys/kernel/tracing/instances/{}", base_name(daemon.runtime_directory)))) {
    daemon.inventory.changed.add([this](const Snapshot&) { follow_inventory(); });
    follow_inventory();
}

WakeTracer::~WakeTracer() {
    watch_.reset();
    pipe_.reset();
    if (made_instance_)
        rmdir(instance_.c_str());
}

void WakeTracer::follow_inventory() {
    const Snapshot& machine = daemon_.inventory.snapshot();
    std::vector<Gpu> gpus;
    Strings cards;
    Strings bridges;
    for (const Gpu& gpu : machine.gpus) {
        if (gpu.kind != GpuKind::discrete || !machine.hybrid())
            continue;
        gpus.push_back(gpu);
        cards.push_back(gpu.address);
        std::ranges::move(bridge_addresses(gpu), std::back_inserter(bridges));
    }
    if (starting_ || cards == cards_)
        return;
    cards_ = cards;
    starting_ = true;
    error_ = "tracing is being set up";
    log_.follow(gpus);
    watch_.reset();
    pipe_.reset();
    const auto pipe = std::make_shared<UniqueFd>();
    daemon_.loop.in_background(
        [pipe, instance = instance_, cards, bridges]() -> Result<> {
            auto opened = start_trace(instance, cards, bridges);
            if (!opened)
                return fail(opened.error());
            *pipe = std::move(*opened);
            return {};
        },
        [this, pipe](const Result<>& result) { started(result, std::move(*pipe)); });
}

void WakeTracer::started(const Result<>& result, UniqueFd pipe) {
    starting_ = false;
    made_instance_ = true;
    pipe_ = std::move(pipe);
    if (result)
        watch_ = daemon_.loop.on_readable(pipe_.get(), [this] { read_events(); });
    error_ = watch_ ? "" : result ? "cannot wait for trace events" : result.error().message;
    if (!watch_) {
        log_message(LOG_INFO, "will not know what wakes a card: " + error_);
        pipe_.reset();
        rmdir(instance_.c_str());
    }
    follow_inventory();
}

void WakeTracer::read_events() {
    // trace_pipe gives whole lines, up to a page of them.
    std::array<char, 16384> block;
    const ssize_t length = read(pipe_.get(), block.data(), block.size());
    if (length < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (length <= 0) {
        error_ = "tracing was turned off";
        watch_.reset();
        return;
    }
    for (const std::string_view line : split({block.data(), static_cast<size_t>(length)}, "\n"))
        if (const auto event = parse_trace_line(line))
            log_.note(*event);
}

} // namespace gpurun
