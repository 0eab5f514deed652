#include "client/launcher/core/exec.h"

#include "base/files.h"
#include "base/process.h"
#include "base/report.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>

namespace gpurun {
namespace {

// 0, or why exec would refuse the file.
int execution_error(const std::string& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0)
        return errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    return S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0 ? 0 : EACCES;
}

Failure cannot_execute(int code, const std::string& name) {
    if (code == ENOENT || code == ENOTDIR)
        return fail(Error{
            formatted("{}: {}", name, name.contains('/') ? "no such file" : "command not found"), ENOENT});
    if (code == EACCES)
        return fail(
            Error{formatted("{}: permission denied; is it marked executable (chmod +x)?", name), code});
    return fail_errno(code, "cannot execute {}", name);
}

// The kernel says "no such file" of a file that exists when it is the interpreter that does not.
Failure missing_interpreter(const std::string& path) {
    const std::string start = read_attribute(path);
    const std::string line = start.substr(0, start.find('\n'));
    if (!line.starts_with("#!"))
        return fail_errno(ENOEXEC, "{} needs a dynamic loader that is not installed", path);
    if (line.ends_with('\r'))
        return fail("{}: its #! line ends in CR LF; convert the file with dos2unix", path);
    return fail("{}: the interpreter in '{}' does not exist", path, line);
}

} // namespace

Result<std::string> find_executable(const Command& command) {
    const std::string& name = command.argv.front();
    if (name.empty() || name.contains('/')) {
        if (const int code = execution_error(name); code != 0)
            return cannot_execute(code, name);
        return name;
    }
    const std::string search = command.environment.get("PATH").value_or("/bin:/usr/bin") + ":";
    std::string refused;
    for (size_t start = 0, end = 0; (end = search.find(':', start)) != std::string::npos; start = end + 1) {
        std::string path = formatted("{}/{}", end == start ? "." : search.substr(start, end - start), name);
        const int code = execution_error(path);
        if (code == 0)
            return path;
        if (code == EACCES && refused.empty() && path_exists(path))
            refused = path;
    }
    return refused.empty() ? cannot_execute(ENOENT, name) : cannot_execute(EACCES, refused);
}

int report_exec_failure(const Error& error) {
    report_line(error.message);
    return error.code == ENOENT ? exit_not_found : exit_not_executable;
}

int exec_command(const Command& command) {
    const auto path = find_executable(command);
    if (!path)
        return report_exec_failure(path.error());
    // Unlike execve, this hands a script without a #! line to the shell.
    execvpe(path->c_str(), c_array(command.argv).data(), c_array(command.environment.entries()).data());
    return report_exec_failure(
        (errno == ENOENT ? missing_interpreter(*path) : cannot_execute(errno, *path)).error());
}

} // namespace gpurun
