#include "inspect/code_reader.h"

#include "base/files.h"
#include "elf/c_string.h"

#include <algorithm>

namespace gpurun {
namespace {

using namespace std::string_view_literals;

// Bytes of constants scanned in all, and in one range. Strings mostly come before bulky resources.
constexpr uint64_t scan_budget = 16 << 20;
constexpr uint64_t range_budget = 10 << 20;
constexpr size_t block_size = 64 << 10;
constexpr size_t longest_string = 256;
constexpr size_t lead_limit = 64;

// GLEW, libepoxy and glad give each GL function a pointer of its own: __glewFoo, epoxy_glFoo, glad_glFoo.
std::string function_behind_pointer(std::string_view symbol) {
    for (const std::string_view prefix : {"__glew", "epoxy_gl", "glad_gl"})
        if (symbol.starts_with(prefix))
            return "gl" + std::string(symbol.substr(prefix.size()));
    return "";
}

bool is_alphanumeric_or(std::string_view marks, char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || marks.find(c) != std::string_view::npos;
}

// The file name or path that `position` is in; empty unless it is a whole C string.
std::string_view path_around(std::string_view block, size_t position) {
    constexpr std::string_view path_marks = "/._-+$";
    size_t start = position;
    size_t end = position;
    while (start > 0 && position - start < longest_string && is_alphanumeric_or(path_marks, block[start - 1]))
        --start;
    while (end < block.size() && end - start < longest_string && is_alphanumeric_or(path_marks, block[end]))
        ++end;
    const bool whole = end < block.size() && block[end] == '\0' && (start == 0 || block[start - 1] < ' ');
    return whole ? block.substr(start, end - start) : "";
}

// Lists of extensions and entry points, such as GL_WIN_phong_shading, say what a driver may offer.
bool is_inside_api_name(std::string_view block, size_t position) {
    size_t start = position;
    while (start > 0 && position - start < longest_string && is_alphanumeric_or("_", block[start - 1]))
        --start;
    const std::string_view before = block.substr(start, position - start);
    if (before.starts_with("gl") || before.starts_with("vk"))
        return std::isupper(static_cast<unsigned char>(block[start + 2])) != 0;
    return before.starts_with("GL_") || before.starts_with("GLX_") || before.starts_with("VK_");
}

void add_lead(std::set<std::string>& leads, std::string_view lead) {
    if (!lead.empty() && !lead.starts_with(".so") && leads.size() < lead_limit)
        leads.emplace(lead);
}

} // namespace

CodeReader::CodeReader(Matcher& matcher)
    : matcher_(matcher), needles_{{Use::library, ".so\0"sv},
                                  {Use::library, ".so."},
                                  {Use::directory, "/usr/lib"},
                                  {Use::directory, "/usr/share/"}},
      buffer_(block_size, '\0'), budget_(scan_budget) {
    for (const std::string_view call : matcher.patterns(Source::calls))
        needles_.push_back({Use::call, call});
    for (const std::string_view text : matcher.patterns(Source::text))
        needles_.push_back({Use::text, text});
    for (const Needle& needle : needles_)
        scanner_.add(needle.text);
}

CodeReader::Leads CodeReader::read(const ElfFile& file, const std::vector<ElfSection>& sections) {
    read_symbols(file);
    Leads leads;
    for (const std::string& name : file.dlopen_notes())
        add_lead(leads.libraries, name);
    Calls named;
    for (const FileRange range : file.constants(sections))
        read_constants(file, range, named, leads);
    offer_calls(named);
    for (const std::string& name : leads.libraries)
        matcher_.offer(Source::dlopens, base_name(name));
    return leads;
}

void CodeReader::read_text(std::string_view text) {
    scanner_.scan(text, [&](size_t index, size_t) {
        if (needles_[index].use == Use::text)
            matcher_.offer(Source::text, needles_[index].text);
    });
}

void CodeReader::read_symbols(const ElfFile& file) {
    Calls imported;
    Calls pointers;
    file.for_each_symbol([&](std::string_view name, bool defined) {
        // A copy relocation makes an imported pointer a defined symbol.
        if (std::string function = function_behind_pointer(name); !function.empty()) {
            if (matcher_.knows(Source::calls, function))
                pointers.insert(std::move(function));
        } else if (!defined) {
            matcher_.offer(Source::imports, name);
            if (matcher_.knows(Source::calls, name))
                imported.emplace(name);
        }
    });
    offer_calls(imported);
    offer_calls(pointers);
}

void CodeReader::read_constants(const ElfFile& file, FileRange range, Calls& named, Leads& leads) {
    const uint64_t size = std::min({range.size, range_budget, budget_});
    budget_ -= size;
    std::vector<bool> seen(needles_.size());
    // Blocks overlap, so that every string is whole in one of them.
    for (uint64_t done = 0; done < size; done += block_size - longest_string) {
        const auto room = std::span(buffer_).first(std::min<uint64_t>(block_size, size - done));
        const std::string_view block = file.read(range.offset + done, room);
        scanner_.scan(block, [&](size_t index, size_t position) {
            const Needle& needle = needles_[index];
            if (needle.use == Use::library)
                add_lead(leads.libraries, path_around(block, position));
            else if (needle.use == Use::directory)
                add_lead(leads.directories, path_around(block, position));
            else if (needle.use == Use::call &&
                     c_string_at(block.substr(position, longest_string), 0) == needle.text)
                named.emplace(needle.text);
            else if (needle.use == Use::text && !seen[index] && !is_inside_api_name(block, position))
                seen[index] = matcher_.offer(Source::text, needle.text);
        });
    }
}

// A loader table or a language binding names every GL function, also those that nobody calls.
void CodeReader::offer_calls(const Calls& calls) {
    const Signal& table = *find_signal(matcher_.catalogue(), "gl-loader-table");
    const Strings& rare = table.patterns.at(Source::calls);
    const bool is_table = std::ranges::count_if(rare, [&](const std::string& call) {
                              return calls.contains(call);
                          }) >= table.minimum;
    for (const std::string& call : calls) {
        const bool is_rare = std::ranges::contains(rare, call);
        if (!call.starts_with("gl") || is_rare == is_table)
            matcher_.offer(Source::calls, call);
    }
}

} // namespace gpurun
