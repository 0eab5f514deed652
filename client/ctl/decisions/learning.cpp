#include "base/files.h"
#include "client/ctl/cli/output.h"
#include "client/ctl/decisions/subcommands.h"
#include "decide/remember.h"
#include "inspect/inspect.h"
#include "learning/learner.h"

#include <algorithm>
#include <thread>

namespace gpurun {
namespace {

struct ForgetOptions {
    Strings argv;
    bool all = false;
};

Json promotion_json(const Promotion& promotion, Duration expiry) {
    return {{"program", promotion.program},
            {"cuda", promotion.cuda},
            {"learned", promotion.learned},
            {"confirmed", promotion.confirmed},
            {"expires", promotion.expires(expiry)}};
}

Result<int> run_learn(Format format) {
    Learner learner(Environment::current());
    while (true) {
        const Learner::Round round = learner.run_round();
        std::ranges::for_each(round.new_warnings, report_line);
        for (const Promotion& promotion : round.changed) {
            // The journal is not private, so under systemd programs go unnamed.
            if (format == Format::json)
                print_json({{"program", promotion.program}, {"cuda", promotion.cuda}});
            else if (isatty(STDOUT_FILENO) != 0)
                print_line(formatted("{} {}", promotion.program, promotion.cause()));
        }
        std::fflush(stdout);
        std::this_thread::sleep_for(round.pause);
    }
}

Result<int> run_history(Format format) {
    const Environment environment = Environment::current();
    const Settings settings = load_settings(environment);
    std::ranges::for_each(settings.warnings, report_line);
    auto history = read_history(history_path(environment));
    if (!history)
        return fail(history.error());
    const Duration expiry = settings.learning.expiry;
    drop_expired(*history, expiry);

    Json listed = Json::array();
    Table table({"PROGRAM", "BECAUSE IT", "LEARNED", "LAPSES"});
    for (const Promotion& promotion : *history) {
        listed.push_back(promotion_json(promotion, expiry));
        table.add({promotion.program, std::string(promotion.cause()), format_date(promotion.learned),
                   format_date(promotion.expires(expiry))});
    }
    if (format == Format::json) {
        print_json({{"enabled", settings.learning.enabled}, {"programs", listed}});
        return 0;
    }
    if (listed.empty())
        print_line("Nothing has been learned.");
    else
        table.print();
    if (!settings.learning.enabled)
        print_line("Learning is switched off in config.toml, so history is neither kept nor used.");
    return 0;
}

// What the history calls the program that a command starts.
std::string key_of_command(const Strings& argv) {
    auto view = View::open({argv, real_path("."), Environment::current()});
    const auto evidence = view ? inspect(*view) : fail(view.error());
    return evidence ? history_key(evidence->identity) : "";
}

// A bare name counts only when nothing fits better, and also serves for a program that is gone.
Strings take_out(History& history, const ForgetOptions& options, const std::string& key) {
    Strings taken;
    const auto take = [&](const auto& fits) {
        for (const Promotion& promotion : history)
            if (fits(promotion.program))
                taken.push_back(promotion.program);
        std::erase_if(history, [&](const Promotion& each) { return fits(each.program); });
    };
    const std::string word = options.all ? "" : options.argv.front();
    take([&](const std::string& program) { return options.all || program == key || program == word; });
    if (taken.empty())
        take([&](const std::string& program) {
            return program.substr(program.find_last_of("/:") + 1) == word;
        });
    return taken;
}

Result<int> run_forget(const ForgetOptions& options, Format format) {
    if (options.all != options.argv.empty())
        return report_with_status({"give either a command or --all; see 'gpurunctl forget --help'"},
                                  exit_bad_usage);
    const Environment environment = Environment::current();
    const std::string path = history_path(environment);
    const std::string key = options.all ? "" : key_of_command(options.argv);
    Strings forgotten;
    if (path_exists(path))
        if (const auto changed =
                change_history(path, [&](History& history) { forgotten = take_out(history, options, key); });
            !changed)
            return fail(changed.error());
    if (options.all)
        unlink(damaged_history_path(path).c_str());
    else if (forgotten.empty())
        return fail("nothing has been learned about {}; 'gpurunctl history' shows what has",
                    shell_join(options.argv));
    own_cache(environment).clear(); // Its reasons quote the history.

    if (format == Format::json)
        print_json({{"forgotten", forgotten}});
    else if (forgotten.empty())
        print_line("There was nothing to forget.");
    else
        for (const std::string& program : forgotten)
            print_line("Forgot " + program);
    return 0;
}

} // namespace

void add_learning_commands(CommandLine& gpurunctl) {
    gpurunctl.subcommand("history", "Show the programs that use has moved to the discrete GPU")
        .action(run_history);

    CommandLine forget = gpurunctl.subcommand("forget", "Forget what was learned about a program");
    auto& options = forget.make_options<ForgetOptions>();
    forget.flag("--all", options.all, "Forget every program");
    forget.arguments("PROGRAM", options.argv,
                     "As 'gpurunctl history' shows it, or its command (after --, if that has options)");
    forget.action([&options](Format format) { return run_forget(options, format); });

    gpurunctl.subcommand("learn", "Watch GPU use and learn from it, as gpurun-learn.service does")
        .action(run_learn);
}

} // namespace gpurun
