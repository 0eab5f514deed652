#include "diagnosis/causes.h"

#include "base/format.h"
#include "diagnosis/obstacles.h"
#include "units/units.h"

#include <array>
#include <map>

namespace gpurun {
namespace {

constexpr Duration lately = std::chrono::minutes(15);

Effect effect_of(Grip grip) {
    return grip == Grip::keeps_awake  ? Effect::keeps_awake
           : grip == Grip::while_busy ? Effect::may_keep_awake
                                      : Effect::harmless;
}

bool is_display_server(std::string_view name) {
    constexpr std::array names{"Xorg",     "Xwayland", "gnome-shell", "kwin_wayland",
                               "kwin_x11", "Hyprland", "sway",        "cosmic-comp",
                               "niri",     "weston",   "systemd",     "systemd-logind"};
    return std::ranges::contains(names, name);
}

// "firefox (4242)", or "python3 (40 processes: 11, 12, 13, ...)"
std::string name_processes(const std::string& name, std::span<const pid_t> pids) {
    constexpr size_t most_shown = 3;
    if (pids.size() == 1)
        return name_process(name, pids.front());
    return formatted("{} ({} processes: {}{})", name.empty() ? "another user's program" : name, pids.size(),
                     join_formatted(pids.first(std::min(pids.size(), most_shown)), ", "),
                     pids.size() > most_shown ? ", ..." : "");
}

// `pids` are the processes that are just like `holder`.
Finding holder_cause(const Holder& holder, const std::vector<pid_t>& pids, const CardFacts& card,
                     SleepsWhen sleeps) {
    const Grip grip = grip_of(holder, card.gpu, sleeps);
    const std::string who = name_processes(holder.name, pids);
    Finding cause{.id = "holder",
                  .effect = effect_of(grip),
                  .summary = formatted("{} has {} open", who, join(holder.nodes, ", ")),
                  .remedy = "close it; if it does not need this card, start it with `gpurun --integrated`",
                  .pids = pids};
    if (grip == Grip::harmless) {
        cause.summary += ", which does not keep the card awake";
        cause.remedy.clear();
    } else if (holder.name == "nvidia-persiste") {
        cause.id = "persistence-daemon";
        cause.summary = formatted("NVIDIA's persistence daemon ({}) keeps the card open", holder.pid);
        cause.remedy = "stop it: a laptop does not need it";
        cause.command = "sudo systemctl disable --now nvidia-persistenced";
    } else if (holder.name == "gpurunctl") {
        cause.id = "helper";
        cause.summary = who + " has the driver started, for warm starts, the job queue or the self-test";
        cause.remedy = "none is needed: it ends after [jobs] warm_time";
    } else if (holder.monitors()) {
        cause.id = "monitor";
        cause.summary = who + " keeps asking the card how it is, so it never idles";
        cause.remedy = "close it; `gpurunctl watch` follows the card without waking it";
    } else if (holder.plays_sound()) {
        cause.id = "sound";
        cause.summary = who + " plays sound through the card's HDMI or DisplayPort output";
        cause.remedy = "choose another sound output";
    } else if (holder.computes()) {
        cause.id = "compute";
        cause.summary =
            formatted("{} has started {} on it", who, card.gpu.uses_nvidia_driver() ? "CUDA" : "ROCm");
        cause.remedy = "let it finish, or close it: the card stays on for as long as it runs";
    } else {
        if (holder.busy)
            cause.summary = who + " is rendering on it";
        else if (grip == Grip::while_busy)
            cause.summary += ", and keeps the card awake whenever it draws";
        else if (sleeps == SleepsWhen::unloaded)
            cause.summary += ", so the driver cannot be unloaded";
        else if (card.runtime_d3.contains("coarse"))
            cause.remedy += "; with NVreg_DynamicPowerManagement=0x02 the card could sleep while it idles";
        if (is_display_server(holder.name))
            cause.remedy = "make the integrated GPU the session's primary one";
    }
    return cause;
}

void add_holders(Findings& causes, const CardFacts& card, SleepsWhen sleeps, const Activity& activity) {
    // The session's own processes have every card open, so any other program is the likelier cause.
    using Likeness = std::tuple<bool, std::string, Strings, Grip, bool>;
    std::map<Likeness, std::pair<const Holder*, std::vector<pid_t>>> groups;
    for (const Holder& holder : activity.holders) {
        if (holder.gpu != card.gpu.address)
            continue;
        auto& [example, pids] = groups[{is_display_server(holder.name), holder.name, holder.nodes,
                                        grip_of(holder, card.gpu, sleeps), holder.busy}];
        example = &holder;
        pids.push_back(holder.pid);
    }
    for (const auto& [likeness, group] : groups)
        causes.push_back(holder_cause(*group.first, group.second, card, sleeps));
}

Findings obstacles_worth_naming(const CardFacts& card, const PowerFacts& facts, bool held) {
    Findings obstacles = sleep_obstacles(card, facts, held);
    std::erase_if(obstacles, [](const Finding& obstacle) { return obstacle.effect == Effect::advice; });
    if (expected_to_sleep(card, facts))
        return obstacles;
    // One is enough to say that it stays on. `doctor` leaves such a card as it is.
    obstacles.resize(std::min<size_t>(obstacles.size(), card.gpu.drives_display() ? 0 : 1));
    for (Finding& obstacle : obstacles)
        obstacle = {.id = obstacle.id,
                    .effect = obstacle.effect,
                    .summary = obstacle.summary,
                    .remedy = facts.hybrid ? obstacle.remedy : "",
                    .command = facts.hybrid ? obstacle.command : ""};
    return obstacles;
}

void add_displays(Findings& causes, const Gpu& gpu) {
    for (const Connector& connector : gpu.connectors)
        if (connector.connected)
            causes.push_back(
                {.id = "display",
                 .effect = connector.enabled ? Effect::keeps_awake : Effect::may_keep_awake,
                 .summary = connector.is_panel()
                                ? formatted("it drives the built-in screen ({})", connector.name)
                                : formatted("a display is connected to its port {}", connector.name),
                 .remedy = connector.is_panel()
                               ? "choose hybrid graphics in the firmware's set-up or with the MUX switch"
                               : "unplug the display, or use a port that is wired to the integrated GPU"});
    if (gpu.connectors.empty() && gpu.drives_display())
        causes.push_back({.id = "display", .effect = Effect::keeps_awake, .summary = "it drives the screen"});
}

void add_launches(Findings& causes, const Gpu& gpu, const Activity& activity, bool held) {
    for (const LeasedProgram& launch : activity.launches)
        if (launch.gpu == gpu.address)
            causes.push_back({.id = "lease",
                              .effect = held ? Effect::keeps_awake : Effect::harmless,
                              .summary = formatted("gpurun launched {} on it, and {}",
                                                   name_process(launch.name, launch.pid),
                                                   held ? "holds it awake until that has opened it"
                                                        : "has handed the card back to the kernel"),
                              .remedy = held ? "none is needed: the hold ends after [power] wake_grace" : "",
                              .pids = {launch.pid}});
}

std::string whole_seconds(uint64_t milliseconds) {
    return format_duration(std::chrono::round<std::chrono::seconds>(Duration(milliseconds)));
}

std::string describe_wakes(const Waker& waker) {
    const auto& [last, count, first_age_ms] = waker;
    if (count == 1)
        return formatted("woken {} ago by {}", whole_seconds(last.age_ms), name_waker(last));
    return formatted("woken {} times in the last {}, most recently {} ago, by {}", count,
                     whole_seconds(first_age_ms), whole_seconds(last.age_ms), name_waker(last));
}

void add_wakers(Findings& causes, const Gpu& gpu, const Activity& activity) {
    for (const Waker& waker : recent_wakers(gpu, activity)) {
        const Wake& last = waker.last;
        const unsigned count = waker.count;
        const bool by_process = last.by == Wake::By::process;
        Finding cause{.id = "woken",
                      .effect =
                          count > 1 && last.by != Wake::By::daemon ? Effect::wakes_it : Effect::harmless,
                      .summary = describe_wakes(waker)};
        // One that asks again before the card has idled long enough causes a single wake, and no sleep.
        const auto later = [&, serial = last.serial](const Wake& wake) {
            return wake.gpu == gpu.address && wake.serial > serial;
        };
        const auto explains = [](const Finding& other) {
            return other.effect != Effect::harmless && !other.pids.empty();
        };
        if (count == 1 && by_process && !gpu.power.asleep() && std::ranges::none_of(activity.wakes, later) &&
            std::ranges::none_of(causes, explains))
            cause.effect = Effect::may_keep_awake;
        if (cause.effect != Effect::harmless)
            cause.remedy = by_process
                               ? "if it polls the card, stop it, or have it skip the card while "
                                 "power/runtime_status reads \"suspended\"; if it only draws, start it "
                                 "with `gpurun --integrated`"
                               : "look for ACPI or hot-plug events in `journalctl -k`";
        causes.push_back(std::move(cause));
    }
}

void add_busy_siblings(Findings& causes, const CardFacts& card) {
    for (const PciFunction& sibling : card.siblings)
        if (sibling.power.status == "active")
            causes.push_back({.id = "sibling",
                              .effect = Effect::may_keep_awake,
                              .summary = formatted("{} is active", name_sibling(sibling)),
                              .remedy = "unplug or stop what uses it; do not remove the function, or the "
                                        "card's ports lose their sound or USB"});
}

Finding unexplained(const CardFacts& card) {
    const std::string delay =
        card.idle_delay_ms ? format_duration(Duration(*card.idle_delay_ms)) : "a few seconds";
    return {.id = "unexplained",
            .effect = Effect::may_keep_awake,
            .summary = formatted("nothing that can be seen holds it; its driver lets it sleep after {} of "
                                 "idleness",
                                 delay),
            .remedy = "ask again in a moment, or follow it with `gpurunctl watch`"};
}

Finding light_sleep(const CardFacts& card) {
    Finding cause{.id = "d3hot",
                  .effect = Effect::sleeps_lightly,
                  .summary = formatted("it sleeps in {} rather than D3cold, so it may still draw power",
                                       card.gpu.power.state),
                  .remedy = "look for a firmware update, or a power-saving option in the firmware's set-up"};
    if (card.firmware_lacks_power_resource)
        cause.summary += ": the firmware offers no way to cut its port's power (ACPI _PR3)";
    return cause;
}

} // namespace

bool is_off(const CardFacts& card, const PowerFacts& facts) {
    return card.gpu.power.state == "D3cold" || (switched_off(card, facts) && facts.has_bbswitch);
}

std::vector<Waker> recent_wakers(const Gpu& gpu, const Activity& activity) {
    std::vector<Waker> wakers;
    const auto newest = std::find_if(activity.wakes.rbegin(), activity.wakes.rend(),
                                     [&](const Wake& wake) { return wake.gpu == gpu.address; });
    for (const Wake& wake : activity.wakes) {
        if (wake.gpu != gpu.address || (Duration(wake.age_ms) > lately && &wake != &*newest))
            continue;
        // A short-lived process is sometimes gone before its parent is known.
        const auto same = std::ranges::find_if(wakers, [&](const Waker& waker) {
            return waker.last.by == wake.by && waker.last.name == wake.name &&
                   (waker.last.parent == wake.parent || waker.last.parent.empty() || wake.parent.empty());
        });
        Waker& waker = same == wakers.end() ? wakers.emplace_back() : *same;
        const std::string parent = wake.parent.empty() ? waker.last.parent : wake.parent;
        waker = {wake, waker.count + 1, std::max(waker.first_age_ms, wake.age_ms)};
        waker.last.parent = parent;
    }
    std::ranges::stable_sort(wakers, std::greater{}, &Waker::count);
    return wakers;
}

Findings causes_of_waking(const CardFacts& card, const PowerFacts& facts, const Activity& activity) {
    const Gpu& gpu = card.gpu;
    const bool held = std::ranges::contains(activity.held, gpu.address);
    const bool off = is_off(card, facts);
    Findings causes = off ? Findings{} : obstacles_worth_naming(card, facts, held);
    const auto lacks = [&](Effect worse_or_equal) {
        return std::ranges::none_of(causes,
                                    [&](const Finding& cause) { return cause.effect <= worse_or_equal; });
    };
    if (!gpu.usable() && !gpu.driver.empty())
        causes.push_back({.id = "passed-through",
                          .effect = gpu.power.asleep() ? Effect::harmless : Effect::keeps_awake,
                          .summary = formatted("it is bound to {}, for a virtual machine", gpu.driver)});
    if (!off && gpu.power.status == "suspended" && !gpu.power.state.empty() && lacks(Effect::sleeps_lightly))
        causes.push_back(light_sleep(card));
    const bool awake = !off && !gpu.power.asleep();
    if (awake)
        add_displays(causes, gpu);
    add_holders(causes, card, sleeps_when(card, facts), activity);
    add_launches(causes, gpu, activity, held);
    add_wakers(causes, gpu, activity);
    if (!off && lacks(Effect::keeps_awake))
        add_busy_siblings(causes, card);
    if (awake && std::ranges::none_of(causes, [](const Finding& cause) {
            return cause.effect != Effect::sleeps_lightly && cause.effect != Effect::harmless;
        }))
        causes.push_back(unexplained(card));
    for (Finding& cause : causes)
        cause.gpu = gpu.address;
    rank(causes);
    return causes;
}

} // namespace gpurun
