#include "client/ctl/desktop/help_text.h"

#include <algorithm>

namespace gpurun {
namespace {

bool is_plain_word(std::string_view word) {
    return !word.empty() && word.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") == std::string_view::npos;
}

// "-g, --gpu ID  Use this GPU"
HelpText::Item parse_help_item(std::string_view line, bool is_subcommand) {
    const size_t gap = std::min(line.find("  "), line.size());
    HelpText::Item item{.description = std::string(trim(line.substr(gap)))};
    for (const std::string_view word : split(line.substr(0, gap), ", ")) {
        if (is_subcommand || word.starts_with('-'))
            item.names.emplace_back(word);
        else if (item.value.empty())
            item.value = word;
    }
    return item;
}

} // namespace

Strings HelpText::Item::choices() const {
    Strings words;
    if (value.contains('|')) {
        for (const std::string_view word : split(value, "|"))
            if (is_plain_word(word))
                words.emplace_back(word);
        return words;
    }
    std::string list = description.substr(description.rfind(':') + 1);
    const size_t last = list.rfind(" or ");
    if (last == std::string::npos)
        return {};
    list.replace(last, 4, ",");
    for (const std::string_view choice : split(list, ","))
        words.emplace_back(trim(choice.substr(0, choice.find('('))));
    return std::ranges::all_of(words, is_plain_word) ? words : Strings{};
}

HelpText::HelpText(std::string_view text) : runs_command(text.contains("[--] COMMAND")) {
    constexpr size_t deepest_item = 6;
    std::string_view heading;
    Item* last = nullptr;
    for (const std::string_view line : split(text, "\n")) {
        const size_t indent = line.find_first_not_of(' ');
        if (indent == 0) {
            heading = line;
            last = nullptr;
        } else if (indent <= deepest_item) {
            const bool is_subcommand = heading == "Commands:";
            auto& items = line[indent] == '-' ? options : is_subcommand ? subcommands : positionals;
            last = &items.emplace_back(parse_help_item(trim(line), is_subcommand));
        } else if (last != nullptr && last->description.empty()) {
            last->description = trim(line);
        }
    }
}

} // namespace gpurun
