#include "client/ctl/desktop/completion.h"

#include "base/files.h"
#include "base/paths.h"
#include "base/process.h"
#include "client/ctl/cli/output.h"
#include "client/ctl/desktop/help_text.h"

#include <algorithm>

namespace gpurun {
namespace {

std::string output_of(Strings argv, const std::string& option) {
    argv.front() = sibling_program(argv.front());
    argv.push_back(option);
    return capture({.argv = std::move(argv)}, std::chrono::seconds(5)).value_or(Captured{}).output;
}

const HelpText::Item* find_help_item(const std::vector<HelpText::Item>& items, std::string_view name) {
    const auto found = std::ranges::find_if(
        items, [&](const HelpText::Item& item) { return std::ranges::contains(item.names, name); });
    return found == items.end() ? nullptr : &*found;
}

// The candidates for one unfinished word. `lead` is the "--option=" that it begins with.
struct Candidates {
    std::string_view typed;
    std::string_view lead;

    void offer(const std::string& word, std::string_view description = "") const {
        if (const std::string whole = std::string(lead) + word; whole.starts_with(typed))
            print_text(formatted("{}\t{}\n", printable(whole), printable(description)));
    }

    void offer_names(const std::vector<HelpText::Item>& items) const {
        for (const HelpText::Item& item : items)
            for (const std::string& name : item.names)
                offer(name, item.description);
    }

    // Offers one field of each element of the list that `gpurunctl SUBCOMMAND --json` prints.
    void offer_listed(const std::string& subcommand, const char* list, const char* key,
                      const char* label) const {
        const Json document =
            parse_json(output_of({"gpurunctl", subcommand}, "--json")).value_or(Json::object());
        const auto text = [](const Json& value) {
            return value.is_string() ? value.get<std::string>() : dump_json(value);
        };
        for (const Json& element : document.value(list, Json::array()))
            offer(text(element.value(key, Json())), text(element.value(label, Json())));
    }

    void offer_values(const HelpText::Item& item) const {
        for (const std::string& choice : item.choices())
            offer(choice);
        if (item.description.contains("PCI address"))
            offer_listed("list", "gpus", "index", "name");
        else if (item.value == "JOB")
            offer_listed("jobs", "jobs", "id", "command");
        else if (item.value == "FILE")
            print_line(":files");
        else if (item.value == "DIR")
            print_line(":directories");
        else if (item.value == "PROGRAM")
            print_line(":programs");
    }
};

void print_completions(const Strings& words) {
    Strings command{std::string(base_name(words.front()))};
    if (words.size() < 2 || (command[0] != "gpurun" && command[0] != "gpurunctl" && command[0] != "gpurund"))
        return;
    HelpText help(output_of(command, "--help"));
    const std::string_view typed = words.back();
    const size_t last = words.size() - 1;
    size_t positionals = 0;
    for (size_t i = 1; i < last; ++i) {
        const std::string& word = words[i];
        if (word.starts_with('-') && word != "--") {
            const HelpText::Item* option = find_help_item(help.options, word);
            if (option != nullptr && !option->value.empty() && ++i == last)
                return Candidates{typed}.offer_values(*option);
        } else if (help.runs_command) {
            return print_line(formatted(":command {}", word == "--" ? i + 1 : i));
        } else if (find_help_item(help.subcommands, word) != nullptr) {
            command.push_back(word);
            help = HelpText(output_of(command, "--help"));
        } else if (word != "--") {
            ++positionals;
        }
    }

    const size_t equals = typed.find('=');
    const HelpText::Item* assigned = find_help_item(help.options, typed.substr(0, equals));
    if (assigned != nullptr && equals != std::string_view::npos)
        Candidates{typed, typed.substr(0, equals + 1)}.offer_values(*assigned);
    else if (typed.starts_with('-'))
        Candidates{typed}.offer_names(help.options);
    else if (help.runs_command)
        print_line(formatted(":command {}", last));
    else if (positionals < help.positionals.size())
        Candidates{typed}.offer_values(help.positionals[positionals]);
    else if (positionals == 0)
        Candidates{typed}.offer_names(help.subcommands);
}

} // namespace

void add_completion_command(CommandLine& gpurunctl) {
    CommandLine complete = gpurunctl.subcommand("complete");
    auto& words = complete.make_options<Strings>();
    complete.foreign_command(words);
    complete.action([&words](Format /*format*/) {
        print_completions(words);
        return 0;
    });
}

} // namespace gpurun
