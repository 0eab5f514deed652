#pragma once

#include "view/view.h"

namespace gpurun {

// Stands, in any text, for a piece that only running the command could tell.
constexpr char unknown_mark = '\x01';
inline const std::string unknown_text(1, unknown_mark);

inline bool is_known(std::string_view text) {
    return text.find(unknown_mark) == std::string_view::npos;
}

// A command on the way to the real program, with the directory and environment that it would get.
class Invocation {
public:
    explicit Invocation(View& view) : argv(view.argv()), view_(&view) {}

    Strings argv;

    View& view() const { return *view_; }
    // The same surroundings for another command.
    Invocation with(Strings other_argv) const;
    Invocation from_argument(size_t index) const;

    std::optional<std::string> variable(const std::string& name) const;
    std::string value(const std::string& name) const { return variable(name).value_or(""); }
    void set(const std::string& name, std::optional<std::string> value) { changes_[name] = std::move(value); }
    void prepend(const std::string& name, const std::string& directory);
    void clear_environment();
    // The variables that wrappers have set or removed.
    const std::map<std::string, std::optional<std::string>>& changes() const { return changes_; }
    // The entries of a variable such as PYTHONPATH, located.
    Strings path_list(const std::string& name) const;

    std::string directory() const { return directory_.empty() ? view_->working_directory() : directory_; }
    // Empty until a wrapper changes directory.
    const std::string& entered_directory() const { return directory_; }
    void enter(const std::string& path);

    // Inside a container, `inside` shows the View's directory `outside`.
    void mount(std::string inside, std::string outside);
    // The absolute path under which the View has what this command calls `path`.
    std::string locate(const std::string& path) const;
    // The reverse: the name that a located path has inside the container.
    std::string as_seen_inside(const std::string& path) const;

    // The located file that exec would try for `name`, searching PATH as execvp does. Empty if there is none.
    std::string find_program(const std::string& name) const;
    // `path`, then the target of each symbolic link; the last is canonical. Empty for a loop or a dead end.
    Strings follow_links(const std::string& path) const;
    // The located paths that match a shell pattern, sorted.
    Strings glob(const std::string& pattern) const;

private:
    View* view_;
    std::string directory_;
    std::map<std::string, std::optional<std::string>> changes_;
    bool inherits_ = true;
    std::map<std::string, std::string> mounts_;
};

// Removes ".", ".." and doubled slashes from an absolute path without looking at the files.
std::string tidy_path(std::string_view path);

// A pattern for Invocation::glob() that matches only `path`.
std::string escape_glob(std::string_view path);

bool is_executable_file(View& view, const std::string& path);

// Files of the kernel change without notice, and reading one can wake a card.
bool is_kernel_path(std::string_view path);

// At most the first `limit` bytes of a regular file that is not the kernel's.
Result<std::string> read_start(View& view, const std::string& path, size_t limit);

// Whether `word` is one of the space-separated `words`; one that ends in * stands for any with that start.
bool is_listed(std::string_view words, std::string_view word);

void add_once(Strings& list, std::string item);

} // namespace gpurun
