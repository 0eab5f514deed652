#include "inspect/own_code.h"

#include "base/files.h"
#include "inspect/places.h"

#include <algorithm>

namespace gpurun {
namespace {

constexpr size_t problem_limit = 8;

} // namespace

OwnCode::OwnCode(View& view, const Resolution& resolution, Matcher& matcher)
    : view_(view), resolution_(resolution), matcher_(matcher), reader_(matcher) {}

void OwnCode::read_program() {
    for (const std::string& path : resolution_.elf_files) {
        Closure& closure =
            closures_.emplace_back(view_, resolution_.library_path, std::bind_front(&OwnCode::visit, this));
        const std::string real = view_.real_path(path);
        closure.load_program(real.empty() ? path : real);
    }
}

void OwnCode::read_plugins() {
    if (closures_.empty() || !closures_.front().program())
        return;
    Closure& closure = closures_.front();
    Strings directories = plugin_directories_;
    for (const Strings& more :
         {resolution_.directories, closure.search().own_directories(*closure.program())})
        directories.insert(directories.end(), more.begin(), more.end());

    Closure::Requests requests;
    for (const std::string& path : find_plugins(view_, closure, directories)) {
        plugins_.insert(path);
        requests.push_back({.name = path, .optional = true});
    }
    closure.load_more(requests);
}

Strings OwnCode::problems() const {
    Strings problems;
    for (const Closure& closure : closures_)
        for (const std::string& problem : closure.problems())
            if (problems.size() < problem_limit && std::ranges::find(problems, problem) == problems.end())
                problems.push_back(problem);
    return problems;
}

// The program, the libraries that it names or brings along, and those that are named after it.
bool OwnCode::belongs_to_program(const LoadedObject& object) const {
    if (!object.requester)
        return true;
    if (plugins_.contains(object.path))
        return false;
    return !object.requester->requester || !object.from_system ||
           is_named_after(object.path, resolution_.evidence.identity.program);
}

Closure::Requests OwnCode::visit(const LoadedObject& object, const ElfFile& file,
                                 const Closure::Request& cause) {
    if (!files_read_.insert(file.identity()).second)
        return {};
    const bool optional = cause.optional;
    Closure::Requests requests;
    bool uses_gpu = false;
    for (const std::string& name : object.linkage.needed) {
        uses_gpu |= matcher_.offer(Source::libraries, base_name(name));
        if (!is_general_library(base_name(name)))
            requests.push_back({name, optional});
    }
    const std::vector<ElfSection> sections = file.sections();
    for (const ElfSection& section : sections)
        matcher_.offer(Source::sections, section.name,
                       fmt::format("{} in {}", section.name, base_name(object.path)));
    if (!uses_gpu && !belongs_to_program(object))
        return requests;

    const CodeReader::Leads leads = reader_.read(file, sections);
    if (object.requester && object.from_system &&
        !is_named_after(object.path, resolution_.evidence.identity.program))
        return requests;
    for (const std::string& name : leads.libraries)
        if (!is_general_library(base_name(name)))
            requests.push_back({.name = name, .optional = true});
    plugin_directories_.insert(plugin_directories_.end(), leads.directories.begin(), leads.directories.end());
    return requests;
}

} // namespace gpurun
