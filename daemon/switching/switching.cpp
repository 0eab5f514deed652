#include "daemon/switching/switching.h"

#include "base/files.h"
#include "base/paths.h"
#include "machine/nvidia.h"
#include "switching/state.h"

namespace gpurun {
namespace {

// Bridges the gap between bringing the driver up and the lease, and between the programs of a script.
constexpr std::chrono::seconds linger{5};
constexpr std::chrono::seconds longest_retry{60};

// Blocks. Connecting starts an instance of gpurun-switch@.service.
Result<> ask_helper(const std::string& call) {
    const auto helper = Channel::connect(runtime_directory(Environment::current()) + "/switch");
    if (!helper)
        return fail("{}; is gpurun-switch.socket running?", helper.error().message);
    if (auto sent = helper->send({{"call", call}}); !sent)
        return sent;
    if (const auto answer = helper->receive(Clock::now() + std::chrono::minutes(3)); !answer)
        return fail(answer.error());
    return {};
}

// Blocks. A card that stays held is tried again and again, which must not start the helper each time.
Result<> switch_off_unless_held(const Gpu& card) {
    if (const auto plan = plan_switch_off(read_switch_state(card)); !plan)
        return fail(plan.error());
    return ask_helper("switch-off");
}

class Switching : public Feature {
public:
    explicit Switching(Daemon& daemon) : daemon_(daemon), marker_(switching_marker(Environment::current())) {
        daemon.drivers.bring_up = [this, usual = daemon.drivers.bring_up](DriverLoader::Done done) {
            if (path_exists(marker_))
                switch_on(std::move(done));
            else
                usual(std::move(done));
        };
        daemon.leases.ended.add([this](const Lease& lease) {
            if (const Gpu* gpu = card(); gpu != nullptr && gpu->address == lease.gpu)
                start_over();
        });
        daemon.inventory.changed.add([this](const Snapshot& before) { machine_changed(before); });
        daemon.resumed.add([this] { start_over(); });
        daemon.settings_changed.add([this] { follow_settings(); });
        follow_settings();
    }

private:
    const Gpu* card() const {
        return daemon_.settings.power.switch_off ? switchable_card(daemon_.inventory.snapshot()) : nullptr;
    }

    void follow_settings() {
        if (card() != nullptr)
            std::ignore = replace_file(marker_, "", 0644);
        else if (path_exists(marker_))
            daemon_.drivers.load([this](const Result<>&) {
                if (card() == nullptr)
                    unlink(marker_.c_str());
            });
        start_over();
    }

    // Someone else may have loaded the driver. A rollback does too, and must not set off another attempt.
    void machine_changed(const Snapshot& before) {
        const Gpu* gpu = card();
        if (gpu == nullptr || busy_)
            return;
        const Gpu* known = switchable_card(before);
        if (known == nullptr)
            follow_settings();
        else if (known->driver.empty() && gpu->usable())
            start_over();
    }

    void start_over() {
        delay_ = linger;
        schedule();
    }

    void schedule() {
        timer_ = card() != nullptr ? daemon_.loop.after(delay_, [this] { switch_off(); }) : Watch();
    }

    void switch_on(DriverLoader::Done done) {
        if (busy_) {
            waiting_ = std::move(done);
            return;
        }
        start_over();
        if (module_is_loaded("nvidia_uvm") && nvidia_is_ready(daemon_.inventory.snapshot(), true))
            return done({});
        run([] { return ask_helper("switch-on"); },
            [this, done = std::move(done)](const Result<>& result) {
                if (result)
                    start_over();
                else
                    timer_.reset();
                done(result);
            });
    }

    void switch_off() {
        const Gpu* gpu = card();
        if (gpu == nullptr || busy_ || daemon_.leases.count_on(gpu->address) > 0)
            return;
        daemon_.drivers.unloading.notify();
        run([copy = *gpu] { return switch_off_unless_held(copy); },
            [this, address = gpu->address](const Result<>& result) {
                if (!result)
                    stays_on(address, result.error());
            });
    }

    // Nothing announces that a card is no longer held. Any other failure waits for the next lease to end.
    void stays_on(const std::string& address, const Error& error) {
        const bool held = error.code == EBUSY;
        if (!held || delay_ == linger)
            log_message(held ? LOG_NOTICE : LOG_ERR, formatted("{} stays on: {}", address, error.message),
                        {"GPURUN_GPU=" + address});
        if (held) {
            delay_ = std::min(delay_ * 2, longest_retry);
            schedule();
        }
    }

    void run(std::function<Result<>()> work, DriverLoader::Done done) {
        busy_ = true;
        daemon_.loop.in_background(std::move(work), [this, done = std::move(done)](const Result<>& result) {
            daemon_.inventory.refresh();
            busy_ = false;
            done(result);
            if (waiting_)
                switch_on(std::exchange(waiting_, nullptr));
        });
    }

    Daemon& daemon_;
    std::string marker_;
    std::chrono::seconds delay_ = linger;
    Watch timer_;
    bool busy_ = false;
    DriverLoader::Done waiting_; // A request to switch on that came while switching off.
};

} // namespace

std::unique_ptr<Feature> start_switching(Daemon& daemon) {
    return std::make_unique<Switching>(daemon);
}

} // namespace gpurun
