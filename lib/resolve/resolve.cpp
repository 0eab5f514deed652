#include "resolve/resolve.h"

namespace gpurun {

Result<Resolution> resolve(View& view) {
    const std::string& name = view.argv().at(0);
    const std::string search = view.variable("PATH").value_or("/usr/bin:/bin");
    std::string path = contains(name, "/") ? view.absolute(name) : "";
    for (const std::string_view directory : split(search, ":"))
        if (const auto candidate = fmt::format("{}/{}", directory, name);
            path.empty() && view.is_file(candidate))
            path = view.absolute(candidate);
    const std::string real = path.empty() ? "" : view.real_path(path);
    if (real.empty())
        return fail(Error{fmt::format("{}: command not found", name), ENOENT});
    Resolution resolution{.elf_files = {real}, .argv = view.argv()};
    resolution.evidence.identity = {.paths = {path, real}, .program = real, .executable = real};
    return resolution;
}

} // namespace gpurun
