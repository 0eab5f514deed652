#include "inspect/own_code.h"

#include "base/files.h"
#include "inspect/places.h"

#include <fcntl.h>

#include <algorithm>
#include <functional>

namespace gpurun {
namespace {

constexpr size_t problem_limit = 8;
constexpr size_t shader_limit = 24;
constexpr size_t shader_size_limit = 256 << 10;
constexpr std::string_view shader_suffixes[] = {".glsl", ".vert", ".frag", ".vs",   ".fs",  ".vsh",   ".fsh",
                                                ".vp",   ".fp",   ".hlsl", ".wgsl", ".spv", ".shader"};

} // namespace

OwnCode::OwnCode(View& view, const Resolution& resolution, Matcher& matcher)
    : view_(view), resolution_(resolution), matcher_(matcher), reader_(matcher),
      directories_(resolution.directories) {}

void OwnCode::read_program() {
    for (const std::string& path : resolution_.elf_files) {
        Closure& closure =
            closures_.emplace_back(view_, resolution_.library_path, std::bind_front(&OwnCode::visit, this));
        const std::string real = view_.real_path(path);
        closure.load_program(real.empty() ? path : real);
    }
    for (const PackedFile& packed : resolution_.packed_elf_files)
        read_packed(packed);
}

void OwnCode::read_packed(const PackedFile& packed) {
    const auto file = ElfFile::open(UniqueFd(fcntl(packed.content.get(), F_DUPFD_CLOEXEC, 0)));
    if (!file) {
        problems_.push_back(formatted("cannot inspect {}: {}", packed.name, file.error().message));
        return;
    }
    const std::vector<ElfSection> sections = file->sections();
    read_headers(packed.name, *file, sections);
    reader_.read(*file, sections);
}

void OwnCode::read_plugins() {
    if (closures_.empty() || !closures_.front().program())
        return;
    Closure& closure = closures_.front();

    Closure::Requests requests;
    for (const std::string& path : find_plugins(view_, closure, directories_)) {
        plugins_.insert(path);
        requests.push_back({.name = path, .optional = true});
    }
    closure.load_more(requests);
}

void OwnCode::read_assets() {
    size_t shaders_read = 0;
    for (const std::string& path : find_assets(view_, resolution_.evidence.identity.program, directories_)) {
        const std::string suffix = lowercase(path.substr(path.rfind('.')));
        matcher_.offer(Source::assets, suffix, base_name(path));
        if (std::ranges::contains(shader_suffixes, suffix) && shaders_read++ < shader_limit)
            reader_.read_text(view_.read(path, shader_size_limit).value_or(""));
    }
}

Strings OwnCode::problems() const {
    Strings problems = problems_;
    for (const Closure& closure : closures_)
        for (const std::string& problem : closure.problems())
            if (problems.size() < problem_limit && !std::ranges::contains(problems, problem))
                problems.push_back(problem);
    return problems;
}

// The program, the libraries that it names or brings along, and those that are named after it.
bool OwnCode::belongs_to_program(const LoadedObject& object) const {
    if (!object.requester)
        return true;
    if (plugins_.contains(object.path))
        return is_renderer(object.path);
    return !object.requester->requester || !object.from_system ||
           is_named_after(object.path, resolution_.evidence.identity.program);
}

bool OwnCode::read_headers(std::string_view path, const ElfFile& file,
                           const std::vector<ElfSection>& sections) {
    bool telling = false;
    for (const std::string& name : file.linkage().needed)
        telling |= matcher_.offer(Source::libraries, base_name(name));
    for (const ElfSection& section : sections)
        if (matcher_.knows(Source::sections, section.name))
            matcher_.offer(Source::sections, section.name,
                           formatted("{} in {}", section.name, base_name(path)));
    return telling;
}

Closure::Requests OwnCode::visit(const LoadedObject& object, const ElfFile& file,
                                 const Closure::Request& cause) {
    if (!files_read_.insert(file.identity()).second)
        return {};
    Closure::Requests requests;
    const auto request = [&](const auto& names, bool optional) {
        for (const std::string& name : names)
            if (!is_general_library(base_name(name)))
                requests.push_back({name, optional});
    };
    request(object.linkage.needed, cause.optional);
    const std::vector<ElfSection> sections = file.sections();
    if (!read_headers(object.path, file, sections) && !belongs_to_program(object))
        return requests;

    const CodeReader::Leads leads = reader_.read(file, sections);
    if (!object.requester || !object.from_system ||
        is_named_after(object.path, resolution_.evidence.identity.program)) {
        request(leads.libraries, true);
        directories_.insert(directories_.end(), leads.directories.begin(), leads.directories.end());
    }
    return requests;
}

} // namespace gpurun
