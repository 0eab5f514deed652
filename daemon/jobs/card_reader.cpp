#include "daemon/jobs/card_reader.h"

#include "base/files.h"
#include "daemon/jobs/warmth.h"
#include "holders/holders.h"
#include "jobs/card_facts.h"

#include <algorithm>

namespace gpurun {
namespace {

// Without persistence mode, NVML needs seconds for each card.
constexpr std::chrono::seconds probe_patience{30};
constexpr Duration shortest_probe_life{1500};

uint64_t number_from(const std::string& path) {
    return parse_integer<uint64_t>(read_attribute(path)).value_or(0);
}

Reading read_amd_card(const Gpu& gpu) {
    Reading reading;
    reading.card.total_bytes = number_from(gpu.sysfs_path + "/mem_info_vram_total");
    reading.card.used_bytes = number_from(gpu.sysfs_path + "/mem_info_vram_used");
    const std::string processes = formatted("{}/proc", kfd_directory);
    for (const KfdNode& node : kfd_nodes())
        if (node.address == gpu.address)
            for (const std::string& pid : list_directory(processes))
                if (const uint64_t bytes = number_from(formatted("{}/{}/vram_{}", processes, pid, node.id)))
                    reading.card.processes.push_back({parse_integer<pid_t>(pid).value_or(0), bytes});
    return reading;
}

void read_open_files(std::span<const Gpu> gpus, Readings& readings) {
    if (gpus.empty())
        return;
    for (const Gpu& gpu : gpus)
        readings[gpu.address].from_open_files = true;
    for (const Holder& holder : find_holders(gpus).holders)
        if (holder.computes() && holder.name != "gpurunctl") // The warm helper uses no card.
            readings[holder.gpu].card.processes.push_back({holder.pid});
}

} // namespace

CardReader::CardReader(Daemon& daemon) : daemon_(daemon), probe_(daemon.loop) {
    daemon.drivers.unloading.add([this] {
        probe_.stop_and_wait();
        if (busy())
            timer_ = daemon_.loop.after({}, [this] { finish({.error = "the driver was unloaded"}); });
    });
}

void CardReader::read(std::vector<Gpu> gpus, bool use_nvml, Done done) {
    asked_ = std::move(gpus);
    done_ = std::move(done);
    CardQuery query;
    for (const Gpu& gpu : asked_)
        if (use_nvml && gpu.uses_nvidia_driver())
            query.addresses.push_back(gpu.address);
    if (query.addresses.empty())
        return finish({});

    const auto on_answer = [this](std::string_view line) {
        const auto report = decode_text<CardReport>(line);
        finish(report ? *report : CardReport{.error = report.error().message});
    };
    const auto on_end = [this] { finish({.error = "its helper crashed"}); };
    if (const auto started = probe_.running() ? Result<>() : probe_.start("cuda-probe", on_answer, on_end);
        !started)
        return finish({.error = started.error().message});
    probe_.send_line(dump_json(query));
    timer_ = daemon_.loop.after(probe_patience, [this] {
        probe_.stop();
        finish({.error = "it does not answer"});
    });
}

void CardReader::finish(const CardReport& report) {
    if (!busy())
        return;
    if (!report.error.empty() && std::exchange(last_error_, report.error) != report.error)
        log_message(LOG_WARNING, "judging cards by who has them open, since NVML failed: " + report.error);

    Readings readings;
    for (const Card& card : report.cards)
        readings[card.address].card = card;
    std::vector<Gpu> unread;
    for (const Gpu& gpu : asked_) {
        if (gpu.driver == "amdgpu")
            readings[gpu.address] = read_amd_card(gpu);
        else if (gpu.uses_nvidia_driver() && !readings.contains(gpu.address))
            unread.push_back(gpu);
        else
            readings.try_emplace(gpu.address);
    }
    read_open_files(unread, readings);

    const Done done = std::exchange(done_, nullptr);
    stop_probe_later();
    done(std::move(readings));
}

void CardReader::stop_probe_later() {
    timer_.reset();
    if (!probe_.running())
        return;
    const Settings::Jobs& settings = daemon_.settings.jobs;
    // It is slow to start, so it stays while jobs wait, and longer where that costs nothing.
    timer_ = daemon_.loop.after(shortest_probe_life, [this, &settings] {
        const bool stays = settings.warm != Warm::never && !helpers_cost_sleep(daemon_);
        timer_ = daemon_.loop.after(stays ? settings.warm_time : Duration(), [this] { probe_.stop(); });
    });
}

} // namespace gpurun
