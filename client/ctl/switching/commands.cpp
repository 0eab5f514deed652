#include "client/ctl/switching/commands.h"

#include "base/files.h"
#include "base/paths.h"
#include "base/report.h"
#include "client/ctl/switching/actions.h"
#include "machine/discover.h"
#include "switching/state.h"
#include "wire/channel.h"

#include <fcntl.h>
#include <sys/file.h>

namespace gpurun {
namespace {

Result<> switch_card(bool on) {
    // A restarted daemon may ask while the helper of its predecessor is still at work.
    const std::string lock = runtime_directory(Environment::current()) + "/switch.lock";
    const UniqueFd turn(open(lock.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    if (!turn || flock(turn.get(), LOCK_EX) != 0)
        return fail_errno(errno, "cannot lock {}", lock);

    const Snapshot machine = discover_gpus();
    const Gpu* card = switchable_card(machine);
    if (!card)
        return fail("this machine has no card that can be switched");
    const auto perform = [&](const SwitchAction& action) {
        report("{}: {}", card->address, to_string(action));
        return perform_switch_action(action, *card);
    };
    if (on)
        return carry_out(plan_switch_on(read_switch_state(*card)), perform);

    if (!module_is_loaded("bbswitch"))
        std::ignore = perform_switch_action({SwitchAction::load, "bbswitch"}, *card); // It is optional.
    const auto plan = plan_switch_off(read_switch_state(*card));
    return plan ? carry_out(*plan, perform) : fail(plan.error());
}

// Standard input is a connection from the daemon, which systemd has accepted.
Result<> answer_daemon() {
    const Channel daemon{UniqueFd(STDIN_FILENO)};
    const auto request = daemon.receive(Clock::now() + std::chrono::seconds(30));
    if (!request)
        return fail(request.error());
    const auto done = switch_card(request->body == Json{{"call", "switch-on"}});
    return daemon.send(done ? Json::object()
                            : Json{{"error", done.error().message}, {"errno", done.error().code}});
}

Result<> restore_card() {
    return path_exists(switching_marker(Environment::current())) ? switch_card(true) : Result<>();
}

} // namespace

void add_switching_commands(CommandLine& gpurunctl) {
    const auto add = [&](const std::string& name, Result<> (*command)()) {
        gpurunctl.subcommand(name).action([command](Format) -> Result<int> {
            if (const auto done = command(); !done)
                return fail(done.error());
            return 0;
        });
    };
    add("switch-card", answer_daemon);
    add("restore-card", restore_card);
}

} // namespace gpurun
