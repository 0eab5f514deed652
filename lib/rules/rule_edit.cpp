#include "rules/rule_edit.h"

#include "base/files.h"
#include "rules/rule_set.h"
#include "rules/rule_text.h"
#include "settings/stored_file.h"

#include <sys/stat.h>

#include <algorithm>

namespace gpurun {
namespace {

struct FileEdit {
    std::string path;
    RuleEdit edit;
};

// Works out every change before any is written.
Result<std::vector<FileEdit>> plan_edits(const std::string& directory, const Condition& condition,
                                         std::optional<Target> target) {
    std::vector<FileEdit> plan;
    for (const std::string& path : rule_files(directory)) {
        auto edit = change_rules(path, read_config_text(path).value_or(""), condition, target);
        if (!edit)
            return fail(edit.error());
        if (edit->updated + edit->removed == 0)
            continue;
        if (access(path.c_str(), W_OK) != 0)
            return fail_errno(errno, "cannot change the rule in {}", path);
        plan.push_back({path, std::move(*edit)});
    }
    return plan;
}

// The addition is written first, so that the rule is never missing.
Result<> plan_addition(std::vector<FileEdit>& plan, const std::string& path, const Condition& condition,
                       Target target) {
    auto planned = std::ranges::find(plan, path, &FileEdit::path);
    if (planned == plan.end()) {
        auto text = read_config_text(path);
        if (!text)
            return fail(text.error());
        planned = plan.insert(plan.end(), {path, {std::move(*text)}});
    }
    std::iter_swap(plan.begin(), planned);
    RuleEdit& edit = plan.front().edit;
    edit.updated = 1;
    return store(edit.text, append_rule(path, edit.text, condition, target));
}

Result<> write_edits(const std::vector<FileEdit>& plan) {
    for (const FileEdit& file : plan)
        if (auto saved = save_file(file.path, file.edit.text, 0644); !saved)
            return saved;
    return {};
}

Result<UniqueFd> lock_rules(const std::string& directory, Layer layer) {
    if (directory.empty())
        return fail("there is no home to keep rules in; set HOME or XDG_CONFIG_HOME");
    if (layer == Layer::user)
        return lock_directory(directory, 0700);
    // Everyone has to read the system's rules, however strict root's umask is.
    const mode_t mask = umask(022);
    auto lock = lock_directory(directory, 0755);
    umask(mask);
    return lock;
}

} // namespace

Result<std::string> set_rule(const Environment& environment, Layer layer, const Condition& condition,
                             Target target) {
    const std::string directory = rules_directory(environment, layer);
    const auto lock = lock_rules(directory, layer);
    if (!lock)
        return fail(lock.error());
    auto plan = plan_edits(directory, condition, target);
    if (!plan)
        return fail(plan.error());
    const auto holds_rule = [](const FileEdit& file) { return file.edit.updated > 0; };
    if (std::ranges::none_of(*plan, holds_rule))
        if (const auto added = plan_addition(*plan, directory + "/local.toml", condition, target); !added)
            return fail(added.error());
    if (const auto written = write_edits(*plan); !written)
        return fail(written.error());
    return std::ranges::find_if(*plan, holds_rule)->path;
}

Result<Strings> unset_rule(const Environment& environment, Layer layer, const Condition& condition) {
    const std::string directory = rules_directory(environment, layer);
    if (!path_exists(directory))
        return Strings();
    const auto lock = lock_rules(directory, layer);
    if (!lock)
        return fail(lock.error());
    const auto plan = plan_edits(directory, condition, std::nullopt);
    if (!plan)
        return fail(plan.error());
    if (const auto written = write_edits(*plan); !written)
        return fail(written.error());
    Strings files;
    std::ranges::transform(*plan, std::back_inserter(files), &FileEdit::path);
    return files;
}

} // namespace gpurun
