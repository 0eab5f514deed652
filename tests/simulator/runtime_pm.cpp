#include "tests/simulator/runtime_pm.h"

#include "base/files.h"

#include <fcntl.h>
#include <sys/inotify.h>

#include <array>

namespace gpurun {
namespace {

constexpr std::chrono::milliseconds autosuspend_delay{200};

} // namespace

RuntimePm::RuntimePm(const Testbed& testbed)
    : testbed_(testbed), inotify_(inotify_init1(IN_CLOEXEC | IN_NONBLOCK)),
      log_(open((testbed.root() + "/kernel.log").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644)),
      thread_([this] { run(); }) {}

RuntimePm::~RuntimePm() {
    {
        const std::scoped_lock lock(mutex_);
        stopping_ = true;
    }
    inotify_rm_watch(inotify_.get(),
                     inotify_add_watch(inotify_.get(), "/", IN_DELETE_SELF)); // Ends the wait.
}

void RuntimePm::manage(const SimulatedGpu& gpu) {
    const std::scoped_lock lock(mutex_);
    const std::string power = testbed_.root() + gpu.sysfs_path + "/power";
    cards_[gpu.address] = {.gpu = gpu, .status = read_attribute(power + "/runtime_status")};
    watched_[inotify_add_watch(inotify_.get(), (power + "/control").c_str(), IN_CLOSE_WRITE)] = gpu.address;
    for (const std::string& node : gpu.nodes) {
        const std::string path = testbed_.root() + node;
        const int id = inotify_add_watch(inotify_.get(), path.c_str(), IN_OPEN | IN_CLOSE);
        watched_[id] = gpu.address;
        node_watches_.insert(id);
        // Its directory's events come between its own, which the kernel would otherwise merge.
        inotify_add_watch(inotify_.get(), parent_path(path).c_str(), IN_OPEN | IN_CLOSE);
    }
}

void RuntimePm::forget(const std::string& address) {
    const std::scoped_lock lock(mutex_);
    cards_.erase(address);
}

unsigned RuntimePm::wakes(const std::string& address) {
    const std::scoped_lock lock(mutex_);
    read_events();
    return cards_.at(address).wakes;
}

void RuntimePm::set_status(Card& card, const std::string& status) {
    card.status = status;
    testbed_.write(card.gpu.sysfs_path + "/power_state", status == "active" ? "D0\n" : "D3cold\n");
    testbed_.write(card.gpu.sysfs_path + "/power/runtime_status", status + "\n");
    std::ignore = write_all(log_.get(), formatted("{} {}\n", card.gpu.address, status));
}

void RuntimePm::read_events() {
    alignas(inotify_event) std::array<char, 4096> buffer;
    for (ssize_t length = 0; (length = read(inotify_.get(), buffer.data(), buffer.size())) > 0;) {
        for (ssize_t offset = 0; offset < length;) {
            const auto* event = reinterpret_cast<const inotify_event*>(buffer.data() + offset);
            offset += static_cast<ssize_t>(sizeof *event + event->len);
            const auto found = cards_.find(watched_[event->wd]);
            if (found == cards_.end() || (event->mask & (IN_OPEN | IN_CLOSE)) == 0)
                continue;
            Card& card = found->second;
            if (node_watches_.contains(event->wd))
                card.opens += (event->mask & IN_OPEN) != 0 ? 1 : -1;
            if (card.status == "suspended") {
                ++card.wakes;
                set_status(card, "resuming");
                card.next_step = Clock::now() + card.gpu.resume_time;
            } else if (card.status == "active") {
                card.next_step = Clock::now() + autosuspend_delay;
            }
        }
    }
}

void RuntimePm::step(Card& card) {
    card.next_step = Clock::time_point::max();
    if (card.status == "resuming") {
        set_status(card, "active");
        card.next_step = Clock::now() + autosuspend_delay;
    } else if (card.opens <= 0 &&
               read_attribute(testbed_.root() + card.gpu.sysfs_path + "/power/control") == "auto") {
        set_status(card, "suspended");
    }
}

void RuntimePm::run() {
    std::unique_lock lock(mutex_);
    while (!stopping_) {
        read_events();
        // wakes() reads events too, so a step can be due that this thread has not planned for.
        auto due = Clock::now() + autosuspend_delay;
        for (auto& [address, card] : cards_) {
            if (card.next_step <= Clock::now())
                step(card);
            due = std::min(due, card.next_step);
        }
        lock.unlock();
        wait_readable(inotify_.get(), due);
        lock.lock();
    }
}

} // namespace gpurun
