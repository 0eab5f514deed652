#include "archive/app_image.h"
#include "base/files.h"
#include "resolve/trail.h"
#include "resolve/wrappers.h"

#include <elf.h>

#include <algorithm>
#include <functional>

namespace gpurun {
namespace {

struct Interpreter {
    std::string_view names;
    Trail (*follow)(Trail, const Invocation&);
    bool may_be_a_script = false; // Otherwise a script of this name is a shim, to be read like any other.
};

constexpr Interpreter interpreters[] = {
    {"sh bash dash ash ksh mksh zsh rbash yash posh fish csh tcsh", follow_shell},
    {"python pypy", follow_python},
    {"java", follow_java},
    {"wine wine-stable wine-staging wine-development wine64-stable wine64-development proton umu-run mono "
     "mono-sgen dotnet",
     follow_wine, true},
    {"perl ruby node nodejs lua luajit tclsh wish php gjs gjs-console guile julia Rscript erlexec escript",
     follow_other_interpreter},
};

// python3.11 and wine64 are python and wine.
std::string_view without_version(std::string_view name) {
    return name.substr(0, name.find_last_not_of("0123456789.") + 1);
}

// One file on the way, under all the names that its links give it.
class Stop {
public:
    Stop(Trail trail, const Invocation& call) : trail_(std::move(trail)), call_(call) {
        const std::string path = call.find_program(call.argv[0]);
        if (!path.empty()) {
            call_.argv[0] = path;
            links_ = call.follow_links(path);
        }
        constexpr size_t longest_first_line = 256; // The kernel's limit.
        if (!links_.empty())
            start_ = read_start(call.view(), links_.back(), longest_first_line);
        exists_ = !path.empty();
    }

    Trail leave() {
        for (const std::string& path : links_.empty() ? Strings{call_.argv[0]} : links_) {
            const std::string name(base_name(path));
            if (const Interpreter* interpreter = interpreter_named(name))
                return through(interpreter->follow(trail_, call_));
            if (is_wrapper(name))
                return through_wrapper(name);
        }
        return by_content();
    }

private:
    const Interpreter* interpreter_named(std::string_view name) const {
        const bool is_script = start_ && start_->starts_with("#!");
        for (const Interpreter& interpreter : interpreters)
            if (is_listed(interpreter.names, without_version(name)) &&
                (!is_script || interpreter.may_be_a_script))
                return &interpreter;
        return nullptr;
    }

    Trail through_wrapper(const std::string& name) {
        if (auto beyond = follow_wrapper(name, trail_, call_))
            return through(std::move(*beyond));
        trail_.ignores_arguments = false;
        return by_content();
    }

    // With nothing found behind it, a tool is the program, but what it does says nothing about its next use.
    Trail through(Trail beyond) {
        if (beyond.reached())
            return beyond;
        beyond.ignores_arguments = false;
        if (links_.empty())
            beyond.note(formatted("cannot find {}", call_.argv[0]));
        else
            beyond.arrive_in(executable_of(call_), links_, call_);
        return beyond;
    }

    Trail by_content() {
        const std::string& path = call_.argv[0];
        if (!exists_) {
            trail_.note(is_known(path) ? formatted("cannot find {}", path)
                                       : "cannot tell a program's name without running the script");
        } else if (links_.empty()) {
            stop_at({path}, formatted("{} is a link that leads nowhere, or in a circle", path));
        } else if (!start_) {
            stop_at(links_, start_.error().message);
        } else if (path.ends_with(".desktop")) {
            return or_else_here(follow_desktop_file(trail_, call_, links_.back()));
        } else if (AppImage::has_magic(*start_)) {
            return follow_app_image(std::move(trail_), call_, links_);
        } else if (start_->starts_with(ELFMAG)) {
            trail_.arrive(links_, call_, std::bind_front(examine_elf, links_.back(), call_));
        } else if (Strings argv = interpreter_command(); !argv.empty()) {
            argv.insert(argv.end(), call_.argv.begin(), call_.argv.end());
            trail_.pass(links_);
            return or_else_here(follow(trail_, call_.with(std::move(argv))));
        } else {
            stop_at(links_, formatted("{} is neither a program nor a script", path));
        }
        return std::move(trail_);
    }

    // What the kernel, binfmt_misc or execvp would put in front of the file.
    Strings interpreter_command() {
        const std::string_view start = without_bom(*start_);
        if (start.starts_with("MZ") && (start.contains('\0') || lowercase(links_.back()).ends_with(".exe")))
            return {"wine"};
        if (start.starts_with("PK\3\4"))
            return {"java", "-jar"};
        if (!start.starts_with("#!"))
            return start.empty() || start.contains('\0') ? Strings{} : Strings{"/bin/sh"};
        const std::string_view line = start.substr(0, start.find('\n'));
        if (line.ends_with('\r'))
            trail_.note(
                formatted("{} has Windows line endings, which its interpreter may refuse", links_.back()));
        const std::string_view words = trim(line.substr(2));
        const size_t blank = std::min(words.find_first_of(" \t"), words.size());
        Strings argv{std::string(words.empty() ? "/bin/sh" : words.substr(0, blank))};
        if (blank < words.size())
            argv.emplace_back(trim(words.substr(blank)));
        return argv;
    }

    Trail or_else_here(Trail beyond) {
        if (!beyond.reached()) {
            beyond.ignores_arguments = false;
            beyond.arrive_in("", links_, call_);
        }
        return beyond;
    }

    void stop_at(const Strings& links, std::string problem) {
        trail_.note(std::move(problem));
        trail_.arrive(links, call_);
    }

    Trail trail_;
    Invocation call_;
    bool exists_ = false;
    Strings links_;
    Result<std::string> start_ = fail(Error{});
};

} // namespace

Trail follow(Trail trail, const Invocation& call) {
    constexpr int deepest = 32;
    constexpr int most_steps = 64;
    if (call.argv.empty())
        return trail;
    if (++trail.depth > deepest || ++*trail.steps > most_steps || call.view().out_of_time()) {
        trail.note("gave up following scripts that start one another, perhaps in a circle");
        return trail;
    }
    return Stop(std::move(trail), call).leave();
}

} // namespace gpurun
