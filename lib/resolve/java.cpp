#include "archive/jar.h"
#include "archive/mapped_file.h"
#include "base/files.h"
#include "desktop_entry/exec.h"
#include "resolve/wrappers.h"

#include <algorithm>

namespace gpurun {
namespace {

constexpr std::string_view class_path_options = "-cp -classpath --class-path";
constexpr std::string_view module_path_options = "-p --module-path";
constexpr size_t most_jars = 256;

Strings with_argument_files(const Invocation& call) {
    constexpr size_t longest_file = 65536;
    Strings argv;
    for (const std::string& word : call.argv) {
        const bool is_file = word.starts_with('@') && argv.size() < longest_file;
        const auto words = split_exec(
            is_file ? read_start(call.view(), call.locate(word.substr(1)), longest_file).value_or("") : "");
        std::ranges::copy(words.value_or(Strings{word}), std::back_inserter(argv));
    }
    return argv;
}

// Jars, and directories of classes.
Strings expand_class_path(const Invocation& call, std::string_view list, bool modules) {
    Strings paths;
    for (const std::string_view entry : split(list, ":")) {
        const std::string path = call.locate(std::string(entry));
        if (!is_known(path) || paths.size() >= most_jars)
            continue;
        if (path.ends_with("/*") || (modules && !path.ends_with(".jar")))
            std::ranges::move(call.glob(escape_glob(modules ? path : parent_path(path)) + "/*.jar"),
                              std::back_inserter(paths));
        else
            paths.push_back(path);
    }
    return paths;
}

// Reads the class path in order, until the main class is found and enough of the rest is seen.
class ClassPath {
public:
    ClassPath(const Invocation& call, Strings paths, std::string main_class)
        : call_(call), paths_(std::move(paths)), main_class_(std::move(main_class)) {
        constexpr size_t entries_to_find_main = 60'000;
        constexpr size_t entries_after_main = 4'000;
        for (size_t i = 0; i < paths_.size() && i < most_jars && !call.view().out_of_time(); ++i) {
            const size_t limit = program_.empty() ? entries_to_find_main : entries_after_main;
            read(std::string(paths_[i]), limit - std::min(entries_, limit));
        }
    }

    // The jar or class file with the main class; failing that, the first jar.
    std::string program() const { return program_.empty() ? first_jar_ : program_; }
    const std::vector<Fact>& facts() const { return facts_; }
    const Strings& problems() const { return problems_; }

private:
    void read(const std::string& path, size_t most_entries) {
        const auto status = call_.view().status(path);
        if (status && S_ISDIR(status->st_mode))
            return read_directory(path);
        if (!status)
            return;
        const std::string name(base_name(path));
        facts_.push_back({Source::java_packages, name});
        if (first_jar_.empty())
            first_jar_ = path;
        if (most_entries == 0)
            return;
        const auto file = MappedFile::map(call_.view().open_file(path));
        const Result<Jar> jar = file ? parse_jar(file->bytes(), most_entries) : fail(file.error());
        if (!jar)
            return problems_.push_back(formatted("cannot read {} as a jar: {}", path, jar.error().message));
        entries_ += jar->entries_read;
        for (const std::string& package : jar->packages)
            facts_.push_back({Source::java_packages, package, formatted("{} in {}", package, name)});
        if (program_.empty() &&
            (main_class_.empty() || jar->packages.contains(main_class_.substr(0, main_class_.rfind('.')))))
            program_ = path;
        for (const std::string& entry : jar->class_path)
            if (paths_.size() < most_jars)
                add_once(paths_, call_.locate(entry.starts_with('/')
                                                  ? entry
                                                  : parent_path(call_.view().real_path(path)) + "/" + entry));
    }

    void read_directory(const std::string& directory) {
        std::string file = main_class_;
        std::ranges::replace(file, '.', '/');
        file = formatted("{}/{}.class", directory, file);
        if (program_.empty() && call_.view().is_file(file))
            program_ = file;
        for (const std::string_view domain : {"com", "org"})
            for (const std::string& name : call_.view().list(formatted("{}/{}", directory, domain)))
                facts_.push_back({Source::java_packages, formatted("{}.{}", domain, name)});
    }

    const Invocation& call_;
    Strings paths_;
    std::string main_class_;
    std::string program_;
    std::string first_jar_;
    size_t entries_ = 0;
    std::vector<Fact> facts_;
    Strings problems_;
};

} // namespace

Trail follow_java(Trail trail, const Invocation& call) {
    trail.ignores_arguments = false;
    const Invocation java = call.with(with_argument_files(call));
    const Strings& argv = java.argv;
    const std::string valued =
        formatted("{} {} --add-* --patch-module --limit-modules --enable-native-access", class_path_options,
                  module_path_options);
    size_t main = 1;
    while (main < argv.size() && (argv[main].starts_with('-') || !is_known(argv[main])))
        main += is_listed(valued, argv[main]) && !argv[main].contains('=') ? 2 : 1;
    if (main >= argv.size())
        return trail;

    const auto options = std::span(argv).first(main);
    const bool runs_jar = std::ranges::contains(options, "-jar");
    if (runs_jar && find_operand(trail, java, argv[main]).empty())
        return trail;
    std::string list = runs_jar ? argv[main] : option_value(argv, main, class_path_options);
    if (list.empty())
        list = java.variable("CLASSPATH").value_or(".");
    Strings paths = expand_class_path(java, list, false);
    std::ranges::move(expand_class_path(java, option_value(argv, main, module_path_options), true),
                      std::back_inserter(paths));

    const ClassPath class_path(java, std::move(paths), runs_jar ? "" : std::string(base_name(argv[main])));
    for (const std::string& problem : class_path.problems())
        trail.note(problem);
    trail.examinations.emplace_back([facts = class_path.facts()](Resolution& resolution) {
        resolution.facts.insert(resolution.facts.end(), facts.begin(), facts.end());
    });
    const std::string program = argv[main].ends_with(".java") ? argv[main] : class_path.program();
    if (const Strings links = program.empty() ? Strings{} : find_operand(trail, java, program);
        !links.empty())
        trail.arrive_in(executable_of(call), links, java.from_argument(main));
    return trail;
}

} // namespace gpurun
