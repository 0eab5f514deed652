#include "client/ctl/diagnosis/print_findings.h"

#include "base/files.h"

#include <sys/ioctl.h>

namespace gpurun {
namespace {

constexpr size_t label_width = 16;
constexpr size_t number_width = 5;
constexpr size_t most_harmless_shown = 8;

// Lines stay whole in a pipe, where they are searched rather than read.
size_t text_width() {
    constexpr size_t comfortable = 110;
    winsize size{};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col < 50)
        return std::string::npos;
    return std::min<size_t>(size.ws_col, comfortable) - 1;
}

Strings wrap(std::string_view text, size_t width) {
    Strings lines;
    while (text.size() > width) {
        const size_t space = std::min(text.rfind(' ', width), text.find(' ', width));
        if (space == std::string_view::npos)
            break;
        lines.emplace_back(text.substr(0, space));
        text.remove_prefix(space + 1);
    }
    lines.emplace_back(text);
    return lines;
}

Table::Cell label_of(Effect effect) {
    std::string text(to_string(effect));
    std::ranges::replace(text, '-', ' ');
    return {text, effect <= Effect::keeps_awake ? Style::bad
                  : effect == Effect::harmless  ? Style::dim
                                                : Style::warning};
}

// A command is never wrapped, so that it can be copied.
void print_row(const std::string& number, const Table::Cell& label, const Table::Cell& body) {
    constexpr size_t indent = number_width + label_width;
    std::string row = formatted("{:>{}} ", number, number_width - 1) + styled(label.text, label.style) +
                      std::string(label_width - label.text.size(), ' ');
    const size_t width = body.style == Style::bold ? std::string::npos : text_width() - indent;
    for (const std::string& line : wrap(printable(body.text), width))
        std::ignore = write_all(STDOUT_FILENO, std::exchange(row, std::string(indent, ' ')) +
                                                   styled(line, body.style) + "\n");
}

void print_finding(const Finding& finding, unsigned number, const std::string& summary) {
    print_row(formatted("{}.", number), label_of(finding.effect), summary);
    if (!finding.remedy.empty())
        print_row("", {"remedy", Style::dim}, finding.remedy);
    if (!finding.fix.empty())
        print_row("", {"run", Style::dim}, {"sudo gpurunctl doctor --fix", Style::bold});
    if (!finding.command.empty())
        print_row("", {finding.fix.empty() ? "run" : "or", Style::dim}, {finding.command, Style::bold});
}

} // namespace

void print_paragraph(std::string_view text, Style style) {
    for (const std::string& line : wrap(printable(text), text_width()))
        print_line(line, style);
}

void print_findings(const Findings& findings, bool name_gpus) {
    unsigned number = 0;
    size_t harmless = 0;
    for (const Finding& finding : findings) {
        const std::string summary =
            (name_gpus && !finding.gpu.empty() ? finding.gpu + ": " : "") + finding.summary;
        if (harmless == 0)
            print_line();
        if (finding.effect != Effect::harmless)
            print_finding(finding, ++number, summary);
        else if (++harmless <= most_harmless_shown)
            print_row("", label_of(finding.effect), summary);
    }
    if (harmless > most_harmless_shown)
        print_row("", label_of(Effect::harmless),
                  formatted("and {} more, which --json lists", harmless - most_harmless_shown));
}

void print_notes(const Strings& notes) {
    if (!notes.empty())
        print_line();
    for (const std::string& note : notes)
        print_paragraph(note, Style::dim);
}

} // namespace gpurun
