#include "shell/interpreter.h"

namespace gpurun {

std::optional<Strings> ShellInterpreter::lookup(const std::string& name) {
    if (const auto found = state_.variables.find(name); found != state_.variables.end()) {
        used_guess_ |= found->second.guessed;
        const auto& values = found->second.values;
        spend(values ? values->size() * sizeof(std::string) : 0);
        return values ? std::optional(*values) : std::nullopt;
    }
    if (const auto position = parse_integer<size_t>(name); position || name == "#" || name == "*") {
        const Strings all = lookup("@").value_or(Strings{});
        const bool counted = !std::ranges::contains(all, unknown_text);
        if (!position)
            return name == "*" ? all : Strings{counted ? std::to_string(all.size()) : unknown_text};
        return *position - 1 < all.size() ? std::optional(Strings{all[*position - 1]}) : std::nullopt;
    }
    if (name == "?")
        return Strings{state_.status == Truth::maybe ? unknown_text
                       : state_.status == Truth::yes ? "0"
                                                     : "1"};
    if (name == "PWD")
        return Strings{place().directory()};
    if (name == "OSTYPE")
        return Strings{"linux-gnu"};
    if (name == "HOSTTYPE")
        return Strings{machine_name()};
    if (is_listed(
            "$ ! - _ BASH* EUID HOSTNAME LINENO MACHTYPE OLDPWD PIPESTATUS PPID RANDOM SECONDS SHLVL UID",
            name))
        return Strings{unknown_text};
    const auto inherited = shell_.variable(name);
    return inherited ? std::optional(Strings{*inherited}) : std::nullopt;
}

void ShellInterpreter::store(const std::string& name, std::optional<Strings> values) {
    Variable& variable = state_.variables[name];
    variable.values = values ? std::make_shared<const Strings>(std::move(*values)) : nullptr;
    variable.guessed = used_guess_;
}

void ShellInterpreter::assign(const ShellAssignment& assignment) {
    used_guess_ = false;
    Strings values = assignment.append ? lookup(assignment.name).value_or(Strings{}) : Strings{};
    if (assignment.array) {
        std::ranges::move(expand(assignment.values), std::back_inserter(values));
    } else {
        values.resize(1);
        values[0] += expand_whole(assignment.values[0]).text;
    }
    for (const std::string& value : values)
        spend(value.size());
    store(assignment.name, std::move(values));
}

void ShellInterpreter::restore(const Variables& earlier, const std::string& name) {
    if (const auto found = earlier.find(name); found != earlier.end())
        state_.variables[name] = found->second;
    else
        state_.variables.erase(name);
}

// Enough to find files and programs with.
Invocation ShellInterpreter::place() const {
    Invocation here = shell_;
    if (!state_.directory.empty())
        here.enter(state_.directory);
    const auto search = state_.variables.find("PATH");
    if (search != state_.variables.end() && search->second.values)
        here.set("PATH", gpurun::join(*search->second.values, " "));
    return here;
}

Invocation ShellInterpreter::surroundings(Strings argv) const {
    Invocation child = place();
    child.argv = std::move(argv);
    for (const auto& [name, variable] : state_.variables) {
        // Assigning to an inherited variable exports it too. Asking the environment about every name would
        // tie the cached decision to them all, so only search paths are asked about.
        if (!variable.values)
            child.set(name, std::nullopt);
        else if (variable.exported || shell_.changes().contains(name) ||
                 (name.ends_with("PATH") && shell_.variable(name)))
            child.set(name, gpurun::join(*variable.values, " "));
    }
    return child;
}

} // namespace gpurun
