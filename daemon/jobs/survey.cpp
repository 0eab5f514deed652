#include "daemon/jobs/survey.h"

#include "holders/holders.h"
#include "jobs/card_facts.h"
#include "jobs/lineage.h"
#include "machine/discover.h"
#include "scheduling/placement.h"

#include <algorithm>

namespace gpurun {
namespace {

// A CUDA context alone is larger. Below this, memory without an owner is the driver's own housekeeping.
constexpr uint64_t unlisted_process_bytes = uint64_t{256} << 20;

bool claimed_whole(const CardClaims& state) {
    return std::ranges::any_of(
        state.claims, [](const Claim& claim) { return claim.instance == 0 && claim.memory_bytes == 0; });
}

bool is_behind(const Claim& claim, std::span<const pid_t> lineage, const Survey::Wishes& wishes) {
    const auto own = wishes.roots.find(claim.job);
    const pid_t root = own != wishes.roots.end() ? own->second : static_cast<pid_t>(claim.job);
    if (!std::ranges::contains(lineage, root))
        return false;
    // The number of a job in another container may be that of an unrelated process here.
    return own != wishes.roots.end() || is_launcher(root);
}

} // namespace

Survey::Survey(Daemon& daemon) : daemon_(daemon), reader_(daemon) {}

void Survey::follow_inventory() {
    const Snapshot& machine = daemon_.inventory.snapshot();
    std::erase_if(entries_, [&](const auto& entry) {
        const Gpu* gpu = machine.find(entry.first);
        return gpu == nullptr || gpu->driver != entry.second.gpu.driver;
    });
    for (const Gpu& gpu : machine.gpus) {
        if (!gpu.usable())
            continue;
        Entry& entry = entries_[gpu.address];
        entry.gpu = gpu;
        entry.gpu.power = read_power(gpu.sysfs_path);
        if (entry.lock)
            continue;
        entry.idle = slot_of(gpu);
        if (auto lock = CardLock::open(gpu))
            entry.lock = std::move(*lock);
    }
}

// NVML wakes every card, so while some sleep it is asked only if there is something to learn.
bool Survey::needs_nvml(const Wishes& wishes, std::span<const Gpu> to_read) const {
    const bool some_sleep = std::ranges::any_of(entries_, [](const auto& entry) {
        return entry.second.gpu.uses_nvidia_driver() && entry.second.gpu.power.asleep();
    });
    if (!some_sleep || wishes.memory || to_read.empty())
        return true;
    const HolderScan scan = find_holders(to_read);
    return !scan.complete || std::ranges::any_of(scan.holders, [&](const Holder& holder) {
        return holder.direct && entries_.at(holder.gpu).gpu.uses_nvidia_driver();
    });
}

void Survey::take(Wishes wishes, std::function<void()> done) {
    follow_inventory();
    std::vector<Gpu> to_read;
    // Claims are read first: a job that ends before the cards are read is then counted twice, not missed.
    for (auto& [address, entry] : entries_) {
        entry.claims = entry.lock ? entry.lock->read() : CardClaims{};
        entry.fresh = false;
        const bool unmeasured = wishes.memory && (!entry.reading || entry.reading->from_open_files);
        const bool of_interest =
            unmeasured || wishes.even_reserved.contains(address) || !claimed_whole(entry.claims);
        if (wishes.even_asleep.contains(address) || (of_interest && !entry.gpu.power.asleep()))
            to_read.push_back(entry.gpu);
    }
    const bool use_nvml = needs_nvml(wishes, to_read);
    reader_.read(std::move(to_read), use_nvml,
                 [this, wishes = std::move(wishes), done = std::move(done)](Readings readings) {
                     slots_.clear();
                     for (auto& [address, entry] : entries_) {
                         if (auto reading = readings.extract(address)) {
                             entry.reading = std::move(reading.mapped());
                             entry.fresh = true;
                         }
                         add_slots(entry, wishes);
                     }
                     done();
                 });
}

void Survey::add_slots(const Entry& entry, const Wishes& wishes) {
    const Card card = entry.reading ? entry.reading->card : Card{};
    Slot common = entry.idle;
    common.error = card.error;
    common.asleep = entry.gpu.power.asleep() && !entry.fresh;
    common.drives_display = entry.gpu.drives_display() || card.drives_display;
    common.exclusive = card.exclusive;
    common.nvlink_peers = card.nvlink_peers;
    common.on_nvswitch = card.nvswitch_links > 0;
    if (entry.gpu.power.status == "error")
        common.error = "it did not wake";
    else if (!entry.lock)
        common.error = "its files in sysfs cannot be opened";
    else if (card.mig_enabled && card.mig_instances.empty())
        common.error = "it is in MIG mode and has no instances";

    const auto add = [&](const CardUnit& unit, unsigned instance) {
        Slot& slot = slots_.emplace_back(common);
        slot.instance = instance;
        slot.uuid = unit.uuid;
        slot.total_bytes = slot.available_bytes = unit.total_bytes;
        if (const auto awaited = entry.claims.awaited.find(instance); awaited != entry.claims.awaited.end())
            slot.awaited_since = awaited->second;
        count_users(entry, entry.fresh ? unit : CardUnit{.total_bytes = unit.total_bytes}, wishes, slot);
    };
    if (card.mig_instances.empty())
        add(card, 0);
    for (unsigned index = 0; index < card.mig_instances.size(); ++index)
        add(card.mig_instances[index], index + 1);
}

void Survey::count_users(const Entry& entry, const CardUnit& unit, const Wishes& wishes, Slot& slot) const {
    std::map<JobId, uint64_t> allocated;
    uint64_t listed_bytes = 0;
    std::optional<pid_t> outsider;
    for (const CardProcess& process : unit.processes) {
        listed_bytes += process.memory_bytes;
        const std::vector<pid_t> lineage = lineage_of(process.pid);
        const auto owns = [&](const Claim& claim) { return is_behind(claim, lineage, wishes); };
        const auto in_some_job = [&](const auto& other) {
            return std::ranges::any_of(other.second.claims.claims, owns);
        };
        if (const auto owner = std::ranges::find_if(entry.claims.claims, owns);
            owner != entry.claims.claims.end())
            allocated[owner->job] += process.memory_bytes;
        else if (!entry.reading->from_open_files || std::ranges::none_of(entries_, in_some_job))
            outsider = process.pid;
    }
    slot.outsider = outsider.value_or(0);
    slot.has_outsider =
        outsider || (unit.unexplained_bytes >= unlisted_process_bytes && !slot.drives_display);
    // The driver gives the two figures at different moments.
    slot.available_bytes -= std::min(std::max(unit.used_bytes, listed_bytes), unit.total_bytes);
    for (const Claim& claim : entry.claims.claims)
        if (claim.instance == slot.instance || claim.instance == 0 || slot.instance == 0)
            reserve(slot, claim.memory_bytes, allocated[claim.job]);
    // The little that is in use on an idle card is the driver's, and no job will ever have it.
    if (!slot.reserved() && !slot.has_outsider && !slot.drives_display &&
        unit.used_bytes < unit.total_bytes / 16)
        slot.total_bytes = slot.available_bytes;
}

Strings Survey::irregular_cards() const {
    Strings addresses;
    for (const Slot& slot : slots_)
        if (slot.instance == 1 || !slot.error.empty())
            addresses.push_back(slot.address);
    return addresses;
}

bool Survey::is_claimed_by(JobId job) const {
    return std::ranges::any_of(entries_, [&](const auto& entry) {
        return std::ranges::contains(entry.second.claims.claims, job, &Claim::job);
    });
}

bool Survey::is_used_below(pid_t root, const std::string& address) const {
    const auto entry = entries_.find(address);
    if (entry == entries_.end() || !entry->second.fresh)
        return false;
    const auto is_below = [&](const auto& user) { return std::ranges::contains(lineage_of(user.pid), root); };
    const Gpu& gpu = entry->second.gpu;
    if (!gpu.uses_nvidia_driver())
        return std::ranges::any_of(find_holders({&gpu, 1}).holders, is_below);
    const auto has_user = [&](const CardUnit& unit) { return std::ranges::any_of(unit.processes, is_below); };
    const Card& card = entry->second.reading->card;
    return has_user(card) || std::ranges::any_of(card.mig_instances, has_user);
}

Result<std::vector<UniqueFd>> Survey::claim(JobId job, const SlotIndexes& chosen, uint64_t memory_bytes) {
    // Two locks at one offset would read as one.
    while (is_claimed_by(job))
        job = next_spare_id(job);
    std::vector<UniqueFd> descriptors;
    for (const size_t index : chosen) {
        const Entry& entry = entries_.at(slots_[index].address);
        auto descriptor = entry.lock->claim({job, slots_[index].instance, memory_bytes}, entry.claims.claims);
        if (!descriptor)
            return fail(descriptor.error());
        descriptors.push_back(std::move(*descriptor));
    }
    for (const size_t index : chosen) {
        entries_.at(slots_[index].address)
            .claims.claims.push_back({job, slots_[index].instance, memory_bytes});
        reserve(slots_[index], memory_bytes);
    }
    return descriptors;
}

void Survey::announce(const std::map<size_t, Ticket>& awaited) {
    for (auto& [address, entry] : entries_) {
        std::map<unsigned, Ticket> instances;
        for (const auto& [index, ticket] : awaited)
            if (slots_[index].address == address)
                instances[slots_[index].instance] = ticket;
        if (entry.lock && (std::exchange(entry.announced, !instances.empty()) || !instances.empty()))
            entry.lock->announce(instances);
    }
}

} // namespace gpurun
