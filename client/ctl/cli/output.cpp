#include "client/ctl/cli/output.h"

#include "base/environment.h"
#include "base/files.h"

#include <unistd.h>

#include <algorithm>
#include <array>

namespace gpurun {
namespace {

bool colour_wanted() {
    static const bool wanted = isatty(STDOUT_FILENO) != 0 &&
                               Environment::current().value("NO_COLOR").empty() &&
                               Environment::current().value("TERM") != "dumb";
    return wanted;
}

size_t columns_of(std::string_view text) {
    return std::ranges::count_if(printable(text), [](char byte) { return (byte & 0xC0) != 0x80; });
}

// In one write: stdio would cut it up, and mpirun put other ranks' output between the pieces.
void print_now(const std::string& text) {
    std::fflush(stdout);
    std::ignore = write_all(STDOUT_FILENO, text);
}

} // namespace

std::string styled(std::string_view text, Style style) {
    constexpr std::array codes{0, 1, 2, 32, 33, 31};
    if (style == Style::plain || !colour_wanted())
        return printable(text);
    return formatted("\033[{}m{}\033[0m", codes.at(static_cast<size_t>(style)), printable(text));
}

void print_line(std::string_view text, Style style) {
    print_now(styled(text, style) + "\n");
}

void print_json(const Json& document) {
    print_now(dump_json(document) + "\n");
}

Table::Table(const Strings& headings) {
    if (headings.empty())
        return;
    auto& row = rows_.emplace_back();
    for (const std::string& heading : headings)
        row.emplace_back(heading, Style::bold);
}

std::string Table::render() const {
    std::vector<size_t> widths;
    for (const auto& row : rows_) {
        widths.resize(std::max(widths.size(), row.size()));
        for (size_t column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], columns_of(row[column].text));
    }
    std::string text;
    for (const auto& row : rows_) {
        for (size_t column = 0; column < row.size(); ++column) {
            text += styled(row[column].text, row[column].style);
            text.append(widths[column] - columns_of(row[column].text) + 2, ' ');
        }
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

void Table::print() const {
    print_now(render());
}

} // namespace gpurun
