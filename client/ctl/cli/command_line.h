#pragma once

#include "base/result.h"
#include "base/text.h"

#include <functional>
#include <memory>

namespace CLI {
class App;
}

namespace gpurun {

inline constexpr int exit_failed = 1;
inline constexpr int exit_bad_usage = 2;

enum class Format { text, json };

// gpurunctl or one of its subcommands. Keeps CLI11, which is slow to compile, to one source file.
class CommandLine {
public:
    // Gives the exit status. An error is reported as one line, with the status exit_failed.
    using Action = std::function<Result<int>(Format)>;

    CommandLine(const std::string& name, const std::string& description);

    // Without a description it is left out of the help.
    CommandLine subcommand(const std::string& name, const std::string& description = "");

    // Storage for the values below that lives as long as the command line.
    template <typename Options>
    Options& make_options() {
        const auto options = std::make_shared<Options>();
        keep(options);
        return *options;
    }

    void flag(const std::string& names, bool& value, const std::string& help);
    void option(const std::string& names, const std::string& value_name, std::string& value,
                const std::string& help);
    void required_argument(const std::string& name, std::string& value, const std::string& help);
    void optional_argument(const std::string& name, std::string& value, const std::string& help);
    void arguments(const std::string& name, Strings& values, const std::string& help);
    // "[--] COMMAND [ARG...]": options end at COMMAND, and the words arrive untouched.
    void foreign_command(Strings& argv);

    // Also adds --json.
    void action(Action run);

    // `arguments` is without the program's name. Gives the exit status.
    int run(Strings arguments);

private:
    struct State;
    CommandLine(std::shared_ptr<State> state, CLI::App* app) : state_(std::move(state)), app_(app) {}
    void keep(std::shared_ptr<void> options);
    Strings* split_off_foreign_command(Strings& arguments);

    std::shared_ptr<State> state_;
    CLI::App* app_;
};

} // namespace gpurun
