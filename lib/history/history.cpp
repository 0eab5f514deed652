#include "history/history.h"

#include "base/files.h"
#include "base/json.h"
#include "base/paths.h"
#include "settings/stored_file.h"

#include <algorithm>
#include <array>

namespace gpurun {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Promotion, program, cuda, learned, confirmed)

namespace {

constexpr int history_format_version = 1;

bool has_sane_times(const Promotion& promotion) {
    constexpr time_t year_9999 = 253'370'764'800;
    return std::min(promotion.learned, promotion.confirmed) >= 0 &&
           std::max(promotion.learned, promotion.confirmed) < year_9999;
}

} // namespace

std::string_view Promotion::cause() const {
    return cuda ? "made sustained use of CUDA" : "saturated the integrated GPU";
}

time_t Promotion::expires(Duration expiry) const {
    return confirmed + std::chrono::ceil<std::chrono::seconds>(expiry).count();
}

std::string history_key(const Identity& identity) {
    std::string key =
        identity.interpreted || identity.executable.empty() ? identity.program : identity.executable;
    if (!identity.steam_id.empty())
        key = "steam:" + identity.steam_id;
    else if (!identity.flatpak_id.empty())
        key = "flatpak:" + identity.flatpak_id;
    else if (identity.interpreted && identity.program == identity.executable)
        key.clear();
    // As the file will hold it, which matters for a name that is not UTF-8.
    return decode_text<std::string>(dump_json(key)).value_or("");
}

std::string format_date(time_t time) {
    tm local{};
    localtime_r(&time, &local);
    std::array<char, 32> text{};
    return {text.data(), strftime(text.data(), text.size(), "%F", &local)};
}

std::string history_path(const Environment& environment) {
    const std::string home = state_home(environment);
    return home.empty() ? "" : home + "/gpurun/history.json";
}

std::string damaged_history_path(const std::string& path) {
    return path + ".damaged";
}

void drop_expired(History& history, Duration expiry) {
    std::erase_if(history, [&](const Promotion& each) { return each.expires(expiry) <= time(nullptr); });
}

Result<History> read_history(const std::string& path) {
    if (!path_exists(path))
        return History();
    const auto text = read_file(path);
    if (!text)
        return fail(text.error());
    const Json document = parse_json(*text).value_or(Json());
    const auto field = [&](const char* name) { return document.contains(name) ? document[name] : Json(); };
    if (const auto version = decode<int>(field("version")); version && *version > history_format_version)
        return fail("{} has format version {}, from a later gpurun; it is not used", path, *version);
    auto history = decode<History>(field("programs"));
    if (!history || field("version") != history_format_version ||
        !std::ranges::all_of(*history, has_sane_times))
        return fail(Error{formatted("{} is damaged; 'gpurunctl forget --all' starts afresh", path), EBADMSG});
    return history;
}

Result<> change_history(const std::string& path, const std::function<void(History&)>& change) {
    if (path.empty())
        return fail("there is no home to keep history in; set HOME or XDG_STATE_HOME");
    const auto lock = lock_directory(parent_path(path), 0700);
    if (!lock)
        return fail(lock.error());
    auto stored = read_history(path);
    if (!stored && stored.error().code != EBADMSG)
        return fail(stored.error());
    if (!stored && rename(path.c_str(), damaged_history_path(path).c_str()) != 0)
        return fail_errno(errno, "cannot set {} aside", path);

    const History before = stored.value_or(History());
    History after = before;
    change(after);
    if (after == before)
        return {};
    return save_file(path, dump_json({{"version", history_format_version}, {"programs", after}}) + "\n",
                     0600);
}

} // namespace gpurun
