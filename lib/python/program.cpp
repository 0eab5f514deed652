#include "python/program.h"

#include "base/files.h"
#include "python/packages.h"

#include <algorithm>

namespace gpurun {
namespace {

std::string top_package(const std::string& dotted_name) {
    return dotted_name.substr(0, dotted_name.find('.'));
}

// These run the script or module that follows them.
bool is_python_runner(std::string_view module) {
    return is_listed("cProfile profile pdb trace", module);
}

} // namespace

PythonCommand parse_python_command(const Strings& argv) {
    using Form = PythonCommand::Form;
    PythonCommand command;
    bool behind_runner = false;
    for (size_t i = 1; i < argv.size() && argv[i] != "-"; ++i) {
        const std::string& word = argv[i];
        if (!word.starts_with('-'))
            return {Form::script, i, word, command.options};
        const size_t letter =
            word.starts_with("--") ? std::string::npos : word.find_first_of(behind_runner ? "mcos" : "mcWX");
        const std::string flags = word.starts_with("--") || behind_runner ? "" : word.substr(0, letter);
        command.options.environment &= flags.find_first_of("EI") == std::string::npos;
        command.options.user_site &= flags.find_first_of("sI") == std::string::npos;
        if (letter == std::string::npos)
            continue;
        const std::string value = letter + 1 < word.size() ? word.substr(letter + 1)
                                  : ++i < argv.size()      ? argv[i]
                                                           : "";
        if (word[letter] == 'm' && is_python_runner(value))
            behind_runner = true;
        else if (!value.empty() && (word[letter] == 'm' || (word[letter] == 'c' && !behind_runner)))
            return {word[letter] == 'm' ? Form::module : Form::code, i, value, command.options};
    }
    return command;
}

PythonProgram::PythonProgram(const Invocation& python, PythonCommand command)
    : python_(python), command_(std::move(command)), search_path_(python, command_.options) {
    View& view = python.view();
    if (command_.form == PythonCommand::Form::script) {
        main_file_ = python.locate(command_.text);
        if (view.is_directory(main_file_))
            main_file_ += "/__main__.py";
        if (const std::string real = view.real_path(main_file_); !real.empty())
            search_path_.add_local(parent_path(real));
        return;
    }
    search_path_.add_local(python.directory());
    const auto modules = command_.form == PythonCommand::Form::module
                             ? search_path_.walk(command_.text + ".__main__")
                             : std::vector<Module>{};
    if (!modules.empty() && modules.size() >= split(command_.text, ".").size())
        main_file_ = modules.back().file;
}

PythonUse PythonProgram::read_imports() {
    if (command_.form == PythonCommand::Form::module) {
        own_packages_.insert(top_package(command_.text));
        follow_absolute({.module = command_.text, .names = {"__main__"}});
    } else {
        read_main(command_.form == PythonCommand::Form::code ? command_.text : read_source(main_file_));
    }
    constexpr int most_files = 150;
    constexpr size_t most_bytes = size_t{3} << 19;
    for (int files = 0; files < most_files && bytes_read_ < most_bytes && use_.gpu_builds.empty(); ++files) {
        std::deque<Pending>& queue = own_queue_.empty() ? library_queue_ : own_queue_;
        if (queue.empty() || python_.view().out_of_time())
            break;
        const Pending next = std::move(queue.front());
        queue.pop_front();
        read_module(next);
    }
    return std::move(use_);
}

std::string PythonProgram::read_source(const std::string& path) {
    constexpr size_t longest_source = size_t{512} << 10;
    auto text = read_start(python_.view(), path, longest_source);
    if (!text)
        use_.problems.push_back(text.error().message);
    bytes_read_ += text ? text->size() : 0;
    return std::move(text).value_or("");
}

void PythonProgram::read_main(std::string_view text) {
    PythonSource source = scan_python(text);
    const std::string home =
        main_file_.empty() ? python_.directory() : parent_path(python_.view().real_path(main_file_));
    if (source.changes_search_path && text.contains("__file__") && home != "/usr/bin")
        search_path_.add_local(parent_path(home));
    for (size_t i = 0; i < source.literals.size(); ++i) {
        const std::string& literal = source.literals[i];
        if (source.changes_search_path && literal != "/") {
            // Beside the script or, as after .parent.parent, beside its directory.
            for (const std::string& base : {parent_path(home), home}) {
                const std::string path =
                    literal.starts_with('/') ? python_.locate(literal) : tidy_path(base + "/" + literal);
                if ((base == home || !literal.starts_with('.')) && python_.view().is_directory(path))
                    search_path_.add_local(path);
            }
        }
        // As in load_entry_point('package==1.0', 'console_scripts', 'name').
        if (is_listed("console_scripts gui_scripts", literal) && i > 0 && i + 1 < source.literals.size()) {
            const std::string& requirement = source.literals[i - 1];
            const std::string module = search_path_.entry_point(requirement.substr(0, requirement.find('=')),
                                                                source.literals[i + 1]);
            source.imports.push_back({.module = module});
        }
    }
    // An installed command keeps its code in the packages that it imports.
    const bool installed =
        is_listed("bin games sbin", base_name(parent_path(main_file_))) && !main_file_.ends_with(".py");
    for (const PythonImport& import : source.imports)
        if (installed || top_package(import.module) + ".py" == base_name(main_file_))
            own_packages_.insert(top_package(import.module));
    for (const PythonImport& import : source.imports)
        follow(import, {{.file = main_file_, .root = home, .local = true}, true});
}

void PythonProgram::read_module(const Pending& pending) {
    for (const PythonImport& import : scan_python(read_source(pending.module.file)).imports)
        if (pending.own || !import.conditional)
            follow(import, pending);
}

void PythonProgram::follow(const PythonImport& import, const Pending& importer) {
    if (!import.module.starts_with('.'))
        return follow_absolute(import);
    Module module = importer.module;
    module.package_directory = module.file;
    for (size_t dots = 0; dots < import.module.size() && import.module[dots] == '.'; ++dots)
        module.package_directory = parent_path(module.package_directory);
    for (const std::string_view name : split(import.module, ".")) {
        module = search_path_.find_in(module, std::string(name));
        enqueue(module, importer.own);
    }
    for (const std::string& name : import.names)
        enqueue(search_path_.find_in(module, name), importer.own);
}

void PythonProgram::follow_absolute(const PythonImport& import) {
    const std::string package = top_package(import.module);
    const Module top = package.empty() ? Module{} : search_path_.find(package);
    if (!top)
        return;
    const bool own = top.local || own_packages_.contains(package);
    // A file of the program's own that happens to be called cupy.py is not that package.
    if (!top.local || !top.package_directory.empty()) {
        use_.modules.insert(import.module);
        for (const std::string& name : import.names)
            use_.modules.insert(import.module + "." + name);
    }
    if (has_gpu_builds(package) && !top.package_directory.empty()) {
        if (seen_.insert(package).second && is_gpu_build(python_, top.root, package))
            use_.gpu_builds.push_back(package);
        return;
    }
    for (std::string& framework : hidden_frameworks(package))
        follow_absolute({.module = std::move(framework)});
    if (is_general_package(package) && !(top.local && top.package_directory.empty()))
        return;
    const std::vector<Module> modules = search_path_.walk(import.module);
    for (const Module& module : modules)
        enqueue(module, own);
    for (const std::string& name : import.names)
        enqueue(search_path_.find_in(modules.back(), name), own);
}

void PythonProgram::enqueue(const Module& module, bool own) {
    constexpr size_t most_native_modules = 12;
    if (module.file.empty() || !seen_.insert(module.file).second)
        return;
    if (!module.file.ends_with(".so"))
        (own ? own_queue_ : library_queue_).push_back({module, own});
    else if (use_.native_modules.size() < most_native_modules)
        use_.native_modules.push_back(module.file);
}

} // namespace gpurun
