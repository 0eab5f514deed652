#include "daemon/core/leases.h"

#include "base/files.h"
#include "daemon/core/log.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace gpurun {
namespace {

// Cuts between characters, since the bus refuses a message with broken UTF-8.
std::string shortened(std::string_view name) {
    size_t length = std::min<size_t>(name.size(), 64);
    while (length > 0 && length < name.size() && (name[length] & 0xC0) == 0x80)
        --length;
    return printable(name.substr(0, length));
}

UniqueFd open_fifo(const std::string& path, int access) {
    return UniqueFd(open(path.c_str(), access | O_NONBLOCK | O_CLOEXEC));
}

// A program has no reason to write here. One that does loses the descriptor's hold, and cannot keep us
// reading.
bool has_writers(const UniqueFd& fifo) {
    char byte = 0;
    return read(fifo.get(), &byte, 1) < 0 && errno == EAGAIN;
}

void log_lease(std::string_view event, const Lease& lease) {
    log_message(LOG_DEBUG, formatted("lease {} on {} for {} {}", lease.id, lease.gpu, lease.program, event),
                {formatted("GPURUN_LEASE={}", lease.id), "GPURUN_GPU=" + lease.gpu,
                 formatted("OBJECT_PID={}", lease.pid), formatted("OBJECT_UID={}", lease.uid)});
}

} // namespace

Leases::Leases(const EventLoop& loop, PowerKeeper& power, std::string directory)
    : loop_(loop), power_(power), directory_(std::move(directory)) {}

std::string Leases::file_for(uint64_t id, std::string_view extension) const {
    return formatted("{}/{}.{}", directory_, id, extension);
}

void Leases::remove_files(uint64_t id) const {
    unlink(file_for(id, "json").c_str());
    unlink(file_for(id, "fifo").c_str());
}

void Leases::restore() {
    for (const std::string& name : list_directory(directory_)) {
        const uint64_t id = parse_integer<uint64_t>(name.substr(0, name.find('.'))).value_or(0);
        last_id_ = std::max(last_id_, id);
        if (!name.ends_with(".fifo"))
            continue;
        auto lease = decode_text<Lease>(read_attribute(file_for(id, "json")));
        if (!lease) {
            remove_files(id);
            continue;
        }
        auto process = open_pidfd(lease->pid);
        const bool same_process = process && process_start_time(lease->pid) == lease->start_time;
        track(std::move(*lease), same_process ? std::move(*process) : UniqueFd(),
              open_fifo(file_for(id, "fifo"), O_RDONLY));
        check(id);
    }
}

Result<Leases::Grant> Leases::acquire(const Gpu& gpu, uid_t uid, pid_t pid, std::string_view program) {
    if (directory_.empty())
        return fail("only the system daemon grants leases");
    if (per_user_[uid] >= max_leases_per_user)
        return fail_errno(EDQUOT, "user {} already has {} leases", uid, max_leases_per_user);
    auto process = open_pidfd(pid);
    if (!process)
        return fail(process.error());

    const Lease lease{.id = ++last_id_,
                      .gpu = gpu.address,
                      .uid = uid,
                      .pid = pid,
                      .start_time = process_start_time(pid),
                      .program = shortened(base_name(program))};
    const std::string fifo = file_for(lease.id, "fifo");
    mkfifo(fifo.c_str(), 0600);
    UniqueFd read_end = open_fifo(fifo, O_RDONLY);
    UniqueFd write_end = open_fifo(fifo, O_WRONLY);
    // A record cut short by a crash fails to parse, and its lease was never granted.
    const UniqueFd record(
        open(file_for(lease.id, "json").c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    if (!read_end || !write_end || !record || !write_all(record.get(), dump_json(lease))) {
        const int cause = errno;
        remove_files(lease.id);
        return fail_errno(cause, "cannot record a lease in {}", directory_);
    }
    track(lease, std::move(*process), std::move(read_end));
    power_.hold(gpu, lease.id);
    return Grant{lease.id, std::move(write_end)};
}

void Leases::track(Lease lease, UniqueFd process, UniqueFd fifo) {
    const uint64_t id = lease.id;
    Entry& entry = entries_[id] = {std::move(lease), std::move(process), std::move(fifo)};
    ++per_user_[entry.lease.uid];
    ++per_gpu_[entry.lease.gpu];
    entry.process_watch = loop_.on_readable(entry.process.get(), [this, id] { check(id); });
    entry.fifo_watch = loop_.on_readable(entry.fifo.get(), [this, id] { check(id); });
    log_lease("began", entry.lease);
    acquired.notify(entry.lease);
}

void Leases::check(uint64_t id) {
    Entry& entry = entries_.at(id);
    if (entry.process && wait_readable(entry.process.get(), Clock::now())) {
        entry.process_watch.reset();
        entry.process.reset();
    }
    if (entry.fifo && !has_writers(entry.fifo)) {
        entry.fifo_watch.reset();
        entry.fifo.reset();
    }
    if (!entry.process && !entry.fifo)
        end(id);
}

void Leases::end(uint64_t id) {
    const auto node = entries_.extract(id);
    if (!node)
        return;
    const Lease& lease = node.mapped().lease;
    remove_files(id);
    --per_user_[lease.uid];
    --per_gpu_[lease.gpu];
    power_.release(lease.gpu, id);
    log_lease("ended", lease);
    ended.notify(lease);
}

const Lease* Leases::find(uint64_t id) const {
    const auto entry = entries_.find(id);
    return entry == entries_.end() ? nullptr : &entry->second.lease;
}

size_t Leases::count_on(const std::string& address) const {
    const auto count = per_gpu_.find(address);
    return count == per_gpu_.end() ? 0 : count->second;
}

std::vector<Lease> Leases::list_for(uid_t viewer) const {
    std::vector<Lease> leases;
    for (const auto& [id, entry] : entries_) {
        leases.push_back(entry.lease);
        if (viewer != 0 && viewer != entry.lease.uid)
            leases.back().program.clear();
    }
    return leases;
}

} // namespace gpurun
