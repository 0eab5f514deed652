#include "client/ctl/diagnosis/watch_screen.h"

#include "base/files.h"
#include "client/ctl/cli/output.h"

#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace gpurun {
namespace {

constexpr size_t most_programs_shown = 6;

std::string draw_timeline(const Timeline& timeline, size_t width) {
    constexpr std::array bars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const auto& cells = timeline.awake_by_second;
    std::string line;
    for (size_t i = cells.size() - std::min(cells.size(), width); i < cells.size(); ++i) {
        const auto height = static_cast<size_t>(std::ceil(cells[i] * (bars.size() - 1) - 1e-6));
        line += styled(bars.at(height), height == 0 ? Style::good : Style::warning);
    }
    return line;
}

std::string list_programs(const Gpu& gpu, const Activity& activity) {
    Strings names;
    for (const Holder& holder : activity.holders)
        if (holder.gpu == gpu.address && (holder.uses_gpu() || holder.plays_sound()))
            names.insert(holder.computes() || holder.busy ? names.begin() : names.end(),
                         name_process(holder.name, holder.pid));
    if (const size_t count = names.size(); count > most_programs_shown) {
        names.resize(most_programs_shown);
        names.push_back(formatted("and {} more", count - most_programs_shown));
    }
    return names.empty() ? "no programs" : join(names, ", ");
}

Style style_of(const Gpu& gpu) {
    return is_resting(gpu.power) ? Style::good : Style::warning;
}

void draw_gpu(Strings& lines, const Gpu& gpu, const Monitor& monitor, size_t width) {
    const Timeline& timeline = monitor.timeline(gpu);
    lines.push_back(styled(formatted("{}  {}", gpu.index, gpu.name), Style::bold) +
                    styled(formatted("  {}, {}", gpu.address, to_string(gpu.kind)), Style::dim));
    lines.push_back("   " + styled(describe_power(gpu.power), style_of(gpu)) + "; " + timeline.describe());
    lines.push_back("   " + draw_timeline(timeline, width - 4));
    lines.push_back("   " + printable(list_programs(gpu, monitor.latest().activity)));
    lines.emplace_back();
}

// For a machine with more GPUs than the terminal has room for.
std::string draw_gpu_briefly(const Gpu& gpu, const Monitor& monitor) {
    constexpr size_t seconds_shown = 20;
    const Timeline& timeline = monitor.timeline(gpu);
    const size_t padding = seconds_shown - std::min(timeline.awake_by_second.size(), seconds_shown);
    return styled(formatted("{:2} {}  ", gpu.index, gpu.address), Style::bold) +
           styled(formatted("{:16}", describe_power(gpu.power)), style_of(gpu)) +
           draw_timeline(timeline, seconds_shown) + std::string(padding, ' ') +
           printable(formatted(" {:3.0f}% asleep  {}", timeline.share_asleep() * 100,
                               list_programs(gpu, monitor.latest().activity)));
}

} // namespace

void draw_watch_screen(const Monitor& monitor, const std::deque<std::string>& events) {
    winsize size{};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col < 10 || size.ws_row < 2)
        size = {.ws_row = 24, .ws_col = 80};
    const size_t rows = size.ws_row - 1;
    const auto watched = std::chrono::floor<std::chrono::seconds>(monitor.latest().time);
    Strings lines{styled(formatted("Watching for {}. Each bar is a second: ▁ asleep, █ awake. Ctrl-C ends.",
                                   format_duration(watched)),
                         Style::dim),
                  ""};
    for (const Gpu& gpu : monitor.latest().machine.gpus)
        draw_gpu(lines, gpu, monitor, size.ws_col);
    if (lines.size() > rows) {
        lines.resize(2);
        for (const Gpu& gpu : monitor.latest().machine.gpus)
            lines.push_back(draw_gpu_briefly(gpu, monitor));
        lines.emplace_back();
    }
    lines.resize(std::min(lines.size(), rows));
    for (size_t i = events.size() - std::min(events.size(), rows - lines.size()); i < events.size(); ++i)
        lines.push_back(printable(events[i]));
    // Home, with line wrap off; each line clears its rest; then clear below, and wrap again.
    std::ignore =
        write_all(STDOUT_FILENO, "\033[H\033[?7l" + join(lines, "\033[K\n") + "\033[K\n\033[J\033[?7h");
}

} // namespace gpurun
