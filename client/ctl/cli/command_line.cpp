#include "client/ctl/cli/command_line.h"

#include "base/report.h"
#include "base/version.h"

#include <CLI/CLI.hpp>

#include <map>

namespace gpurun {

struct CommandLine::State {
    CLI::App root;
    bool json = false;
    std::map<const CLI::App*, Action> actions;
    std::map<const CLI::App*, Strings*> foreign_commands;
    std::vector<std::shared_ptr<void>> options;
};

CommandLine::CommandLine(const std::string& name, const std::string& description)
    : state_(std::make_shared<State>()), app_(&state_->root) {
    app_->name(name)->description(description)->require_subcommand(0, 1);
    app_->set_version_flag("--version", formatted("{} {}", name, version()));
}

CommandLine CommandLine::subcommand(const std::string& name, const std::string& description) {
    CLI::App* added = app_->add_subcommand(name, description);
    added->group(description.empty() ? "" : "Commands")->require_subcommand(0, 1);
    return {state_, added};
}

void CommandLine::keep(std::shared_ptr<void> options) {
    state_->options.push_back(std::move(options));
}

void CommandLine::flag(const std::string& names, bool& value, const std::string& help) {
    app_->add_flag_callback(names, [&value] { value = true; }, help);
}

void CommandLine::option(const std::string& names, const std::string& value_name, std::string& value,
                         const std::string& help) {
    app_->add_option(names, value, help)->type_name(value_name);
}

void CommandLine::required_argument(const std::string& name, std::string& value, const std::string& help) {
    app_->add_option(name, value, help)->type_name("")->required();
}

void CommandLine::optional_argument(const std::string& name, std::string& value, const std::string& help) {
    app_->add_option(name, value, help)->type_name("");
}

void CommandLine::arguments(const std::string& name, Strings& values, const std::string& help) {
    app_->add_option(name, values, help)->type_name("");
}

void CommandLine::foreign_command(Strings& argv) {
    state_->foreign_commands[app_] = &argv;
    app_->footer("The options are followed by [--] COMMAND [ARG...].");
}

void CommandLine::action(Action run) {
    flag("--json", state_->json, "Print JSON, one line per document");
    state_->actions[app_] = std::move(run);
}

// CLI11 would take a foreign command's words for options, subcommands and lists.
Strings* CommandLine::split_off_foreign_command(Strings& arguments) {
    CLI::App* app = app_;
    for (size_t i = 0; i < arguments.size(); ++i) {
        const std::string& word = arguments[i];
        if (word.starts_with('-') && word != "--") {
            const CLI::Option* known = app->get_option_no_throw(word);
            i += known != nullptr && known->get_items_expected_min() > 0 ? 1 : 0;
        } else if (state_->foreign_commands.contains(app)) {
            const auto start = arguments.begin() + static_cast<ptrdiff_t>(i);
            state_->foreign_commands[app]->assign(start + (word == "--" ? 1 : 0), arguments.end());
            arguments.erase(start, arguments.end());
        } else if (const auto named =
                       app->get_subcommands([&](CLI::App* each) { return each->check_name(word); });
                   !named.empty()) {
            app = named.front();
        }
    }
    return state_->foreign_commands.contains(app) ? state_->foreign_commands[app] : nullptr;
}

int CommandLine::run(Strings arguments) {
    const Strings* foreign = split_off_foreign_command(arguments);
    std::optional<std::string> misuse;
    try {
        app_->parse(Strings(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::Success& request) {
        return app_->exit(request);
    } catch (const CLI::ParseError& error) {
        misuse = error.what();
    }

    const CLI::App* chosen = app_;
    std::string words = app_->get_name();
    while (!chosen->get_subcommands().empty()) {
        chosen = chosen->get_subcommands().front();
        words += " " + chosen->get_name();
    }
    if (!misuse && (!state_->actions.contains(chosen) || (foreign != nullptr && foreign->empty())))
        misuse = "no command given";
    if (misuse) {
        report("{}; see '{} --help'", *misuse, words);
        return exit_bad_usage;
    }

    const Result<int> status = state_->actions[chosen](state_->json ? Format::json : Format::text);
    if (!status)
        report_line(status.error().message);
    return status.value_or(exit_failed);
}

} // namespace gpurun
