#include "diagnosis/causes.h"

#include "diagnosis/obstacles.h"
#include "units/units.h"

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
    return std::ranges::count(names, name) > 0;
}

Finding holder_cause(const Holder& holder, const CardFacts& card) {
    const Grip grip = grip_of(holder, card.gpu, card.fine_grained());
    const std::string who = name_process(holder.name, holder.pid);
    const std::string has_open = fmt::format("{} has {} open", who, join(holder.nodes, ", "));
    Finding cause{.id = "holder",
                  .effect = effect_of(grip),
                  .summary = has_open,
                  .remedy = "close it; if it does not need this card, start it with `gpurun --integrated`",
                  .pids = holder.pid == 0 ? std::vector<pid_t>{} : std::vector{holder.pid}};
    if (grip == Grip::harmless) {
        cause.summary += ", which does not keep the card awake";
        cause.remedy.clear();
    } else if (holder.name == "nvidia-persiste") {
        cause.id = "persistence-daemon";
        cause.summary = fmt::format("NVIDIA's persistence daemon ({}) keeps the card open", holder.pid);
        cause.remedy = "stop it: a laptop does not need it";
        cause.command = "sudo systemctl disable --now nvidia-persistenced";
    } else if (holder.plays_sound()) {
        cause.id = "sound";
        cause.summary = who + " plays sound through the card's HDMI or DisplayPort output";
        cause.remedy = "choose another sound output";
    } else if (holder.computes()) {
        cause.id = "compute";
        cause.summary =
            fmt::format("{} has started {} on it", who, card.gpu.uses_nvidia_driver() ? "CUDA" : "ROCm");
        cause.remedy = "let it finish, or close it: the card stays on for as long as it runs";
    } else {
        if (holder.busy)
            cause.summary = who + " is rendering on it";
        else if (grip == Grip::while_busy)
            cause.summary += ", and keeps the card awake whenever it draws";
        else if (contains(card.runtime_d3, "coarse"))
            cause.remedy += "; with NVreg_DynamicPowerManagement=0x02 the card could sleep while it idles";
        if (is_display_server(holder.name))
            cause.remedy = "make the integrated GPU the session's primary one";
    }
    return cause;
}

void add_holders(Findings& causes, const CardFacts& card, const Activity& activity) {
    // The session's own processes have every card open, so any other program is the likelier cause.
    for (const bool session : {false, true})
        for (const Holder& holder : activity.holders)
            if (holder.gpu == card.gpu.address && is_display_server(holder.name) == session)
                causes.push_back(holder_cause(holder, card));
}

void add_displays(Findings& causes, const Gpu& gpu) {
    for (const Connector& connector : gpu.connectors)
        if (connector.connected)
            causes.push_back(
                {.id = "display",
                 .effect = connector.enabled ? Effect::keeps_awake : Effect::may_keep_awake,
                 .summary = connector.is_panel()
                                ? fmt::format("it drives the built-in screen ({})", connector.name)
                                : fmt::format("a display is connected to its port {}", connector.name),
                 .remedy = connector.is_panel()
                               ? "choose hybrid graphics in the firmware's set-up or with the MUX switch"
                               : "unplug the display, or use a port that is wired to the integrated GPU"});
    if (gpu.connectors.empty() && gpu.drives_display())
        causes.push_back({.id = "display", .effect = Effect::keeps_awake, .summary = "it drives the screen"});
}

void add_launches(Findings& causes, const Gpu& gpu, const Activity& activity, bool held) {
    for (const Launch& launch : activity.launches)
        if (launch.gpu == gpu.address)
            causes.push_back({.id = "lease",
                              .effect = held ? Effect::keeps_awake : Effect::harmless,
                              .summary = fmt::format("gpurun launched {} on it, and {}",
                                                     name_process(launch.name, launch.pid),
                                                     held ? "holds it awake until that has opened it"
                                                          : "has handed the card back to the kernel"),
                              .remedy = held ? "none is needed: the hold ends after [power] wake_grace" : "",
                              .pids = launch.pid == 0 ? std::vector<pid_t>{} : std::vector{launch.pid}});
}

void add_wakers(Findings& causes, const Gpu& gpu, const Activity& activity) {
    for (const auto& [last, count] : recent_wakers(gpu, activity)) {
        const std::string when = format_duration(Duration(last.age_ms / 1000 * 1000));
        const bool by_process = last.by == Wake::By::process;
        Finding cause{
            .id = "woken",
            .effect = count > 1 && last.by != Wake::By::daemon ? Effect::wakes_it : Effect::harmless,
            .summary = count == 1 ? fmt::format("it was woken {} ago by {}", when, name_waker(last))
                                  : fmt::format("it was woken {} times in {}, last {} ago, by {}", count,
                                                format_duration(lately), when, name_waker(last))};
        // One that asks again before the card has idled long enough causes a single wake, and no sleep.
        const auto later = [&, serial = last.serial](const Wake& wake) {
            return wake.gpu == gpu.address && wake.serial > serial;
        };
        if (count == 1 && by_process && !gpu.power.asleep() && std::ranges::none_of(activity.wakes, later))
            cause.effect = Effect::may_keep_awake;
        if (cause.effect != Effect::harmless)
            cause.remedy = by_process ? "stop it from polling the card, or let it read power/runtime_status "
                                        "first and leave a sleeping card alone"
                                      : "look for ACPI or hot-plug events in `journalctl -k`";
        causes.push_back(std::move(cause));
    }
}

void add_busy_siblings(Findings& causes, const CardFacts& card) {
    for (const PciFunction& sibling : card.siblings)
        if (sibling.power.status == "active")
            causes.push_back({.id = "sibling",
                              .effect = Effect::may_keep_awake,
                              .summary = fmt::format("{} is active", name_sibling(sibling)),
                              .remedy = "unplug or stop what uses it; do not remove the function, or the "
                                        "card's ports lose their sound or USB"});
}

Finding unexplained(const CardFacts& card) {
    const std::string delay =
        card.idle_delay_ms ? format_duration(Duration(*card.idle_delay_ms)) : "a few seconds";
    return {.id = "unexplained",
            .effect = Effect::may_keep_awake,
            .summary = fmt::format("nothing that can be seen holds it; its driver lets it sleep after {} of "
                                   "idleness",
                                   delay),
            .remedy = "ask again in a moment, or follow it with `gpurunctl watch`"};
}

Finding light_sleep(const CardFacts& card) {
    Finding cause{.id = "d3hot",
                  .effect = Effect::sleeps_lightly,
                  .summary = fmt::format("it sleeps in {} rather than D3cold, so it may still draw power",
                                         card.gpu.power.state),
                  .remedy = "look for a firmware update, or a power-saving option in the firmware's set-up"};
    if (card.firmware_lacks_power_resource)
        cause.summary += ": the firmware offers no way to cut its port's power (ACPI _PR3)";
    return cause;
}

} // namespace

std::vector<Waker> recent_wakers(const Gpu& gpu, const Activity& activity) {
    std::vector<Waker> wakers;
    for (const Wake& wake : activity.wakes) {
        if (wake.gpu != gpu.address || Duration(wake.age_ms) > lately)
            continue;
        // A short-lived process is sometimes gone before its parent is known.
        const auto same = std::ranges::find_if(wakers, [&](const Waker& waker) {
            return waker.last.by == wake.by && waker.last.name == wake.name &&
                   (waker.last.parent == wake.parent || waker.last.parent.empty() || wake.parent.empty());
        });
        Waker& waker = same == wakers.end() ? wakers.emplace_back() : *same;
        const std::string parent = wake.parent.empty() ? waker.last.parent : wake.parent;
        waker = {wake, waker.count + 1};
        waker.last.parent = parent;
    }
    std::ranges::stable_sort(wakers, std::greater{}, &Waker::count);
    return wakers;
}

Findings causes_of_waking(const CardFacts& card, const PowerFacts& facts, const Activity& activity) {
    const Gpu& gpu = card.gpu;
    const bool held = std::ranges::count(activity.held, gpu.address) > 0;
    const bool off = gpu.power.state == "D3cold" || (switched_off(card, facts) && facts.has_bbswitch);
    Findings causes = off ? Findings{} : sleep_obstacles(card, facts, held);
    const auto lacks = [&](Effect worse_or_equal) {
        return std::ranges::none_of(causes,
                                    [&](const Finding& cause) { return cause.effect <= worse_or_equal; });
    };
    if (!gpu.usable() && !gpu.driver.empty())
        causes.push_back({.id = "passed-through",
                          .effect = gpu.power.asleep() ? Effect::harmless : Effect::keeps_awake,
                          .summary = fmt::format("it is bound to {}, for a virtual machine", gpu.driver)});
    if (!off && gpu.power.status == "suspended" && !gpu.power.state.empty() && lacks(Effect::sleeps_lightly))
        causes.push_back(light_sleep(card));
    const bool awake = !off && !gpu.power.asleep();
    if (awake)
        add_displays(causes, gpu);
    add_holders(causes, card, activity);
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
