#include "base/files.h"
#include "invocation/conda.h"
#include "python/program.h"
#include "resolve/wrappers.h"

namespace gpurun {
namespace {

void examine_python(const std::shared_ptr<PythonProgram>& program, const Invocation& call,
                    Resolution& resolution) {
    PythonUse use = program->read_imports();
    for (const std::string& module : use.modules)
        resolution.facts.push_back({Source::python_modules, module});
    for (std::string& framework : use.gpu_builds)
        resolution.evidence.findings.push_back({"python-gpu-build", std::move(framework)});
    for (const std::string& path : use.native_modules)
        examine_elf(path, call, resolution);
    for (std::string& problem : use.problems)
        add_once(resolution.evidence.problems, std::move(problem));
}

// The nearest `name` in the working directory or above it.
std::string find_upwards(const Invocation& call, std::string_view name) {
    for (std::string directory = call.directory(); is_known(directory); directory = parent_path(directory)) {
        if (std::string path = formatted("{}/{}", directory, name); call.view().status(path))
            return path;
        if (directory.size() <= 1)
            break;
    }
    return "";
}

std::optional<Trail> follow_in_environment(Trail trail, Invocation inner, const std::string& environment) {
    if (inner.argv.empty())
        return std::nullopt;
    if (!environment.empty())
        inner.prepend("PATH", environment + "/bin");
    return follow(std::move(trail), inner);
}

} // namespace

Trail follow_python(Trail trail, const Invocation& call) {
    using Form = PythonCommand::Form;
    const PythonCommand command = parse_python_command(call.argv);
    if (command.form == Form::interactive)
        return trail;
    Invocation python = call;
    if (!call.argv[0].starts_with('/')) // Missing, as it may be from a sysroot.
        python.argv[0] = "/usr/bin/" + call.argv[0];
    const auto program = std::make_shared<PythonProgram>(python, command);
    const Strings links =
        program->main_file().empty() ? Strings{} : find_operand(trail, call, program->main_file());
    const auto examination = std::bind_front(examine_python, program, call);
    if (!links.empty())
        trail.arrive_in(executable_of(call), links, call.from_argument(command.target), examination);
    else if (command.form != Form::script)
        trail.examinations.emplace_back(examination);
    return trail;
}

std::optional<Trail> follow_conda(Trail trail, const Invocation& call) {
    if (call.argv.size() < 2 || call.argv[1] != "run")
        return std::nullopt;
    constexpr std::string_view selectors = "-n --name -p --prefix";
    const size_t index = skip_options(call.argv, 2, formatted("{} --cwd", selectors));
    const std::string name = option_value(call.argv, index, selectors);
    return follow_in_environment(std::move(trail), call.from_argument(index),
                                 name.empty() ? "" : find_conda_environment(call, name));
}

std::optional<Trail> follow_python_project(Trail trail, const Invocation& call) {
    if (call.argv.size() < 2 || call.argv[1] != "run")
        return std::nullopt;
    const size_t index =
        skip_options(call.argv, 2, "-p -e --python --with --extra --group --project --package --environment");
    Invocation inner = call.from_argument(index);
    if (!inner.argv.empty() && call.argv[index - 1] == "-m")
        inner.argv.insert(inner.argv.begin(), {"python", "-m"});
    else if (!inner.argv.empty() && inner.argv[0].ends_with(".py"))
        inner.argv.insert(inner.argv.begin(), "python");
    return follow_in_environment(
        std::move(trail), inner,
        find_upwards(call, call.argv[0].ends_with("pixi") ? ".pixi/envs/default" : ".venv"));
}

std::optional<Trail> follow_pyenv(Trail trail, const Invocation& call) {
    if (call.argv.size() < 3 || call.argv[1] != "exec")
        return std::nullopt;
    const std::string root = call.variable("PYENV_ROOT").value_or(call.value("HOME") + "/.pyenv");
    std::string versions = call.value("PYENV_VERSION");
    if (versions.empty()) {
        const std::string local = find_upwards(call, ".python-version");
        versions = read_start(call.view(), local.empty() ? root + "/version" : local, 256).value_or("");
    }
    const auto names = split(versions, ": \r\n");
    const Strings installed =
        names.empty() ? Strings{} : call.glob(escape_glob(formatted("{}/versions/{}", root, names[0])) + "*");
    return follow_in_environment(std::move(trail), call.from_argument(2),
                                 installed.empty() ? "/usr" : installed.front());
}

} // namespace gpurun
