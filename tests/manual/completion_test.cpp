#include "base/files.h"
#include "tests/manual/help_tree.h"
#include "tests/simulator/simulation.h"

#include <gmock/gmock.h>

namespace gpurun {
namespace {

using testing::Contains;

// Each of these asks a real shell for the completions of the lines in its arguments. It prints one candidate
// a line, and "@" after each set.
const std::map<std::string, Strings> completion_drivers{
    {"bash",
     {"bash", "--norc", "-c", R"(
        . /usr/share/bash-completion/bash_completion; . "$SCRIPTS/gpurun.bash"
        compopt() { :; }
        for COMP_LINE; do
            COMP_POINT=${#COMP_LINE} spaced=${COMP_LINE//=/ = }
            read -ra COMP_WORDS <<<"${spaced//:/ : }"
            [[ $COMP_LINE != *' ' ]] || COMP_WORDS+=('')
            COMP_CWORD=$((${#COMP_WORDS[@]} - 1)) COMPREPLY=()
            _gpurun; printf '%s\n' "${COMPREPLY[@]}" @
        done)",
      "bash"}},
    {"fish",
     {"fish", "--no-config", "-c", R"(
        set fish_complete_path ~/fish
        for line in $argv; complete -C $line | string split -f1 \t; echo @; end)",
      "--"}},
    {"zsh",
     {"zsh", "-fc", R"(
        zmodload zsh/zpty; zpty terminal zsh -fi
        zpty -w terminal 'fpath=($SCRIPTS $fpath); autoload compinit; compinit -u -D'
        zpty -w terminal 'compadd() { local -a m; (( $@[(I)-[ADO]] )) || { builtin compadd -O m "$@"; print -l -- $m >>~/found }; builtin compadd "$@" }'
        zpty -w terminal 'zstyle "*" list-grouped no; unsetopt autolist; bindkey -e "^B" kill-whole-line; bindkey -e'
        for line; do zpty -w terminal $line$'\t\C-b''print @ >>~/found'; done
        zpty -w terminal exit; zpty -r terminal >/dev/null; cat ~/found)",
      "zsh"}},
};

struct Completions : testing::TestWithParam<std::string> {
    Completions() {
        laptop.environment.set("SCRIPTS", source_path("data/completions"));
        laptop.environment.set("TERM", "dumb");
        for (const std::string name : {"gpurun", "gpurunctl", "gpurund"})
            laptop.link("home/fish/" + name + ".fish", source_path("data/completions/gpurun.fish"));
    }

    void expect_completions(const std::map<std::string, Names>& expected) const {
        Strings argv = completion_drivers.at(GetParam());
        for (const auto& [line, names] : expected)
            argv.push_back(line);
        const Captured shell = laptop.run(argv);
        std::vector<Names> found(1);
        for (std::string_view word : split(shell.output, "\n")) {
            word.remove_prefix(word.find('=') + 1); // The shells differ in how much of the word they repeat.
            if (word == "@")
                found.emplace_back();
            else
                found.back().emplace(word.substr(0, word.find('/')));
        }
        ASSERT_EQ(found.size(), expected.size() + 1) << shell.output << shell.error;
        for (auto answer = found.begin(); const auto& [line, names] : expected)
            EXPECT_EQ(*answer++, names) << line;
    }

    Simulation laptop{"laptop", WithDaemon::no};
};

TEST_P(Completions, OfferEverySubcommandAndOptionOfTheHelp) {
    std::map<std::string, Names> expected;
    for (const char* program : {"gpurun", "gpurunctl", "gpurund"}) {
        for (const auto& [command, help] : help_tree(laptop, program)) {
            expected[command + " -"] = names_of(help.options);
            if (!help.subcommands.empty())
                expected[command + " "] = names_of(help.subcommands);
        }
    }
    ASSERT_THAT(expected.at("gpurunctl desktop "), Contains("enable"));
    ASSERT_THAT(expected.at("gpurun -"), Contains("--per-gpu"));
    expect_completions(expected);
}

TEST_P(Completions, OfferValuesAndHandOverToTheLaunchedCommand) {
    laptop.write("bin/zzgame", "#!/bin/sh\n", 0755);
    laptop.write("zzroot/file", "");
    laptop.write("zzfile", "");
    expect_completions({
        {"gpurun --gpu ", {"0", "1"}},
        {"gpurun --gpus=a", {"all"}},
        {"gpurun --mem 2G -v zzg", {"zzgame"}},
        {"gpurun --gpu=0000:01:00.0 -- gpurunctl desktop en", {"enable"}},
        {"gpurunctl explain --on ", {"battery", "mains"}},
        {"gpurunctl explain --root zz", {"zzroot"}},
        {"gpurunctl explain --json gpurund --verb", {"--verbose"}},
        {"gpurunctl record zz", {"zzfile", "zzroot"}},
        {"gpurunctl rule set zzg", {"zzgame"}},
        {"gpurunctl rule set --on mains zzgame ", {"discrete", "integrated", "host", "inspect"}},
        {"gpurunctl shell ", {"bash", "fish", "zsh"}},
        {"gpurunctl why ", {"0", "1"}},
    });
    EXPECT_EQ(laptop.wakes("0000:01:00.0"), 0U);
}

INSTANTIATE_TEST_SUITE_P(, Completions, testing::Values("bash", "zsh", "fish"),
                         [](const auto& shell) { return shell.param; });

} // namespace
} // namespace gpurun
