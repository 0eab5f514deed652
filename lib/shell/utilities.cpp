#include "shell/utilities.h"

#include "base/files.h"
#include "invocation/conda.h"

#include <sys/utsname.h>

namespace gpurun {
namespace {

constexpr std::string_view utilities =
    "amixer aplay arch awk basename bc bunzip2 bzip2 cat chgrp chmod chown clear clinfo cmp cp curl cut date "
    "dbus-send dbus-update-activation-environment dd df dialog diff dirname dpkg dpkg-* du echo egrep expr "
    "false fc-cache fgrep file find fmt fold free fuser gawk gconftool-2 gdbus getconf getent getopt gettext "
    "glxinfo gmessage grep groups gsettings gunzip gxmessage gzip head hostname id install kdialog kill "
    "killall ldconfig ldd less ln locale logger ls lsb_release lscpu lsmod lsof lspci man mawk md5sum mkdir "
    "mkfifo mktemp modprobe module more mv notify-send nproc nvidia-settings nvidia-smi od pactl pgrep pidof "
    "pkg-config pkill printenv printf ps pwd qdbus readlink realpath renice rev rm rmdir rsync sed seq "
    "setxkbmap sha1sum sha256sum sleep sort stat strings stty sync sysctl systemctl tail tar tee tempfile "
    "test "
    "touch tput tr true tty uname uniq unzip update-alternatives vulkaninfo wc wget whereis which whiptail "
    "whoami xargs xdg-icon-resource xdg-mime xdg-screensaver xdg-settings xdg-user-dir xdotool xdpyinfo "
    "xgamma "
    "xhost xmessage xmodmap xprop xrandr xrdb xset xz yad yes zcat zenity";

struct Words {
    std::string options; // Run together.
    Strings operands;
};

Words sort_words(const Strings& argv) {
    Words words;
    for (const std::string& word : std::span(argv).subspan(1)) {
        if (word.starts_with('-') && word.size() > 1)
            words.options += word;
        else
            words.operands.push_back(word);
    }
    return words;
}

UtilityResult printed(const std::string& line) {
    return {line + "\n", is_known(line) ? Truth::yes : Truth::maybe};
}

std::string without_final_slashes(const std::string& path) {
    return path.substr(0, std::max<size_t>(path.find_last_not_of('/') + 1, 1));
}

UtilityResult predict_echo(std::span<const std::string> words) {
    bool newline = true;
    for (; !words.empty() && is_listed("-n -e -E -ne -en", words[0]); words = words.subspan(1))
        newline &= !words[0].contains('n');
    return {join(words, " ") + (newline ? "\n" : ""), Truth::yes};
}

UtilityResult predict_printf(std::span<const std::string> words) {
    if (words.empty() || words[0].starts_with('-'))
        return {};
    const std::string& format = words[0];
    std::string output;
    size_t next = 1;
    for (size_t i = 0; i < format.size(); ++i) {
        const std::string_view pair = std::string_view(format).substr(i, 2);
        if (is_listed("%s %d %b", pair))
            output += next < words.size() ? words[next++] : "";
        else if (pair == "\\n")
            output += '\n';
        else
            output += format[i] == '%' || format[i] == '\\' ? unknown_mark : format[i];
        i += size_t(pair[0] == '%' || pair[0] == '\\');
    }
    return {next < words.size() ? output + unknown_text : output, Truth::yes};
}

UtilityResult predict_link(const Invocation& command, const std::string& operand, bool canonical) {
    const std::string path = command.locate(operand);
    if (!is_known(path) || is_kernel_path(path))
        return {};
    const Strings chain = canonical ? command.follow_links(path) : Strings{command.view().link_target(path)};
    if (chain.empty())
        return {tidy_path(path) + "\n", Truth::maybe};
    return chain.back().empty() ? UtilityResult{"", Truth::no} : printed(chain.back());
}

UtilityResult predict_ls(const Invocation& command, const Words& words) {
    std::string output;
    for (const std::string& operand : words.operands) {
        const std::string path = command.locate(operand);
        if (!is_known(path) || is_kernel_path(path))
            return {};
        if (words.options.contains('l')) { // The portable way to read a link.
            const std::string target = command.view().link_target(path);
            output += formatted("lrwxrwxrwx 1 user group 1 Jan 1 00:00 {}{}{}\n", operand,
                                target.empty() ? "" : " -> ", target);
        } else if (!words.options.contains('d') && command.view().is_directory(path)) {
            output += join(command.view().list(path), "\n") + "\n";
        } else if (command.view().status(path)) {
            output += operand + "\n";
        }
    }
    return {output, truth(!output.empty())};
}

UtilityResult predict_on_path(std::string_view name, const Invocation& command, const Words& words) {
    const std::string path = without_final_slashes(words.operands[0]);
    if (name == "dirname")
        return printed(path.ends_with(unknown_mark) ? unknown_text : parent_path(path));
    if (name == "basename") {
        std::string base(base_name(path));
        if (words.operands.size() > 1 && base != words.operands[1] && base.ends_with(words.operands[1]))
            base.resize(base.size() - words.operands[1].size());
        return printed(base);
    }
    if (name == "readlink" || name == "realpath")
        return predict_link(command, path,
                            name == "realpath" || words.options.find_first_of("fem") != std::string::npos);
    if (name == "ls")
        return predict_ls(command, words);
    constexpr size_t longest_setting = 4096;
    const auto content =
        name == "cat" && is_known(path) && !is_kernel_path(command.locate(path)) && words.operands.size() == 1
            ? read_start(command.view(), command.locate(path), longest_setting)
            : fail(Error{});
    return content && content->size() < longest_setting ? UtilityResult{*content, Truth::yes}
                                                        : UtilityResult{};
}

} // namespace

bool is_utility(std::string_view name) {
    return is_listed(utilities, name);
}

std::string machine_name() {
    utsname system{};
    uname(&system);
    return system.machine;
}

UtilityResult predict_utility(const Invocation& command, const std::string& input) {
    const std::string_view name = base_name(command.argv[0]);
    const auto arguments = std::span(command.argv).subspan(1);
    const Words words = sort_words(command.argv);
    if (name == "echo")
        return predict_echo(arguments);
    if (name == "printf")
        return predict_printf(arguments);
    if (name == "pwd")
        return words.options.contains('P') ? predict_link(command, ".", true) : printed(command.directory());
    if (name == "arch" || (name == "uname" && words.options == "-m"))
        return printed(machine_name());
    if (name == "uname" && (words.options.empty() || words.options == "-s"))
        return printed("Linux");
    if (name == "getconf" && words.operands == Strings{"LONG_BIT"})
        return printed(std::to_string(sizeof(long) * 8));
    if (const auto end = std::ranges::find(arguments, "--"); name == "getopt" && end != arguments.end()) {
        const bool has_options =
            std::any_of(end + 1, arguments.end(), [](const auto& word) { return word.starts_with('-'); });
        return has_options ? UtilityResult{} : printed(shell_join({end, arguments.end()}));
    }
    if (is_listed("dirname basename readlink realpath ls cat", name) && !words.operands.empty())
        return predict_on_path(name, command, words);
    return predict_filter(name, arguments, input);
}

std::map<std::string, std::string> files_placed_by(const Invocation& command) {
    std::map<std::string, std::string> sources;
    const Strings operands = sort_words(command.argv).operands;
    for (size_t i = 0; i < operands.size() && (i == 0 || i + 1 < operands.size()); ++i)
        if (operands[i].starts_with('/'))
            sources.emplace(base_name(operands[i]), operands[i]);
    if (operands.size() == 2 && operands[0].starts_with('/'))
        sources.emplace(base_name(operands[1]), operands[0]);
    return sources;
}

bool is_activation(const Strings& argv) {
    return (argv.size() == 2 || argv.size() == 3) && base_name(argv[1]) == "activate" &&
           (is_listed(conda_programs, argv[0]) || (argv.size() == 3 && is_listed(". source", argv[0])));
}

std::string activated_environment(const Invocation& activation) {
    const Strings& argv = activation.argv;
    // The script, like conda itself, is in its installation's bin.
    return find_conda_environment(argv[1].contains('/') ? activation.from_argument(1) : activation,
                                  argv.size() == 3 ? argv[2] : "base");
}

} // namespace gpurun
