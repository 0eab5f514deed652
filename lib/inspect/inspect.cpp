#include "inspect/inspect.h"

#include "base/files.h"
#include "inspect/description.h"
#include "inspect/own_code.h"
#include "inspect/places.h"
#include "signals/weigh.h"

#include <algorithm>
#include <filesystem>

namespace gpurun {
namespace {

Evidence with_findings(Evidence evidence, const Matcher& matcher) {
    std::ranges::move(matcher.findings(), std::back_inserter(evidence.findings));
    return evidence;
}

// Plugins and data cannot change a clear verdict, and those of a light program are its options and not its
// purpose.
bool is_in_doubt(const Evidence& evidence) {
    const Decision on_battery = weigh(evidence, true);
    return on_battery.verdict == Verdict::integrated && !on_battery.light;
}

bool draws_with_gpu(const Evidence& evidence) {
    return std::ranges::contains(evidence.findings, "gl", &Sighting::signal);
}

// An AppImage brings along the libraries that its program uses, so their names stand for its closure.
void read_packed_paths(const Resolution& resolution, Matcher& matcher) {
    const Strings& paths = resolution.packed_paths;
    for (const std::string& path : paths)
        matcher.offer(Source::libraries, base_name(path));
    const std::string mount = "/image";
    const auto is_packed = [&](const std::string& wanted) {
        const std::string inner = std::filesystem::path(wanted).lexically_normal().lexically_relative(mount);
        return std::ranges::any_of(paths, [&](std::string_view path) {
            return path.starts_with(inner) && (path.size() == inner.size() || path[inner.size()] == '/');
        });
    };
    for (const PackedFile& program : resolution.packed_elf_files)
        read_layout(mount + "/" + program.name, is_packed, matcher);
}

} // namespace

Result<Evidence> inspect(View& view) {
    const auto resolution = resolve(view);
    if (!resolution)
        return fail(resolution.error());

    Matcher matcher(builtin_catalogue());
    const auto seen = [&] { return with_findings(resolution->evidence, matcher); };
    for (const Fact& fact : resolution->facts)
        matcher.offer(fact.source, fact.text, fact.shown);
    if (resolution->desktop_entry)
        read_description(*resolution->desktop_entry, matcher);
    read_layout(
        resolution->evidence.identity.program,
        [&](const std::string& path) { return view.status(path).has_value(); }, matcher);
    read_packed_paths(*resolution, matcher);

    OwnCode code(view, *resolution, matcher);
    code.read_program();
    if (is_in_doubt(seen()))
        code.read_plugins();
    if (const Evidence so_far = seen(); is_in_doubt(so_far) && draws_with_gpu(so_far))
        code.read_assets();

    Evidence evidence = seen();
    std::ranges::move(code.problems(), std::back_inserter(evidence.problems));
    return evidence;
}

} // namespace gpurun
