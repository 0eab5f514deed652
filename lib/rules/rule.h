#pragma once

#include "settings/config_file.h"

#include <array>

namespace gpurun {

enum class Match { name, path, desktop, flatpak, steam, category };
// A host starts other programs and is left alone. `inspect` sets weaker rules and history aside.
enum class Target { discrete, integrated, host, inspect };
enum class Supply { any, battery, mains };
enum class Layer { user, system, builtin };

// What files and commands call the values above.
inline constexpr std::array<std::string_view, 6> match_words{"name",    "path",  "desktop",
                                                             "flatpak", "steam", "category"};
inline constexpr std::array<std::string_view, 4> target_words{"discrete", "integrated", "host", "inspect"};
inline constexpr std::array<std::string_view, 3> supply_words{"any", "battery", "mains"};
std::string_view to_string(Match match);
std::string_view to_string(Target target);
std::string_view to_string(Supply supply);
std::string_view to_string(Layer layer);

// When a rule applies.
struct Condition {
    Match match = Match::name;
    std::string pattern;
    Supply supply = Supply::any;

    // Letter case counts only in paths.
    bool operator==(const Condition& other) const;
};

// Tidies `pattern`, and refuses one that could never match.
Result<Condition> make_condition(Match match, std::string_view pattern, Supply supply);
// As in: name "blender" on battery
std::string to_string(const Condition& condition);

// A [[rule]] that lists several patterns becomes one Rule for each.
struct Rule {
    Condition condition;
    Target target = Target::integrated;
    bool weak = false; // Gives way when inspection finds that the program needs the discrete GPU.
    Layer layer = Layer::user;
    std::string file;
    unsigned line = 0;  // Of its [[rule]].
    size_t element = 0; // The pattern's place in the list.
};

// A rule with a fault is left out whole, with a warning in `file`: half of it might match too much.
std::vector<Rule> parse_rules(ConfigFile& file, Layer layer);

} // namespace gpurun
