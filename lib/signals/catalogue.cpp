#include "signals/catalogue.h"

#include <toml++/toml.h>

#include <algorithm>

namespace gpurun {

extern const std::string_view builtin_signals_toml;

namespace {

template <typename T>
using Named = std::pair<std::string_view, T>;

constexpr Named<SignalKind> kind_names[] = {
    {"compute", SignalKind::compute},
    {"3d", SignalKind::rendering},
    {"hint", SignalKind::hint},
    {"light", SignalKind::light},
};

constexpr Named<Source> source_names[] = {
    {"imports", Source::imports},       {"exports", Source::exports},
    {"strings", Source::strings},       {"text", Source::text},
    {"libraries", Source::libraries},   {"closure", Source::closure},
    {"sections", Source::sections},     {"files", Source::files},
    {"categories", Source::categories}, {"mime_types", Source::mime_types},
    {"words", Source::words},
};

template <typename T, size_t size>
std::optional<T> value_named(const Named<T> (&names)[size], std::string_view name) {
    const auto found = std::ranges::find(names, name, &Named<T>::first);
    return found == std::end(names) ? std::nullopt : std::optional(found->second);
}

template <typename T>
bool assign_field(T& field, std::optional<T> value) {
    if (value)
        field = std::move(*value);
    return value.has_value();
}

// A list is an array of strings, or one string of words.
std::optional<Strings> list_value(const toml::node& node) {
    if (const auto* text = node.as_string()) {
        const auto words = split(text->get(), " \n");
        return Strings(words.begin(), words.end());
    }
    if (!node.is_array() || !node.is_homogeneous<std::string>())
        return std::nullopt;
    Strings items;
    for (const auto& item : *node.as_array())
        items.push_back(item.as_string()->get());
    return items;
}

bool set_signal_field(Signal& signal, std::string_view key, const toml::node& value) {
    if (key == "id")
        return assign_field(signal.id, value.value<std::string>());
    if (key == "sentence")
        return assign_field(signal.sentence, value.value<std::string>());
    if (key == "kind")
        return assign_field(signal.kind, value_named(kind_names, value.value_or(std::string_view())));
    if (key == "weight")
        return assign_field(signal.weight, value.value<int>());
    if (key == "minimum")
        return assign_field(signal.minimum, value.value<int>()) && signal.minimum > 0;
    if (key == "needs")
        return assign_field(signal.needs, list_value(value));
    if (key == "unless")
        return assign_field(signal.unless, list_value(value));
    const auto source = value_named(source_names, key);
    return source && assign_field(signal.patterns[*source], list_value(value));
}

Result<Signal> parse_signal(const toml::table& table) {
    Signal signal;
    const std::string_view id = table["id"].value_or(std::string_view("without an id"));
    for (const char* key : {"id", "kind", "weight", "sentence"})
        if (!table.contains(key))
            return fail("signal {}: \"{}\" is missing", id, key);
    for (const auto& [key, value] : table)
        if (!set_signal_field(signal, key.str(), value))
            return fail("signal {}: \"{}\" is unknown or has a wrong value", id, key.str());
    return signal;
}

Result<> check_references(const Catalogue& catalogue) {
    for (const Signal& signal : catalogue) {
        if (find_signal(catalogue, signal.id) != &signal)
            return fail("signal {} is defined twice", signal.id);
        for (const Strings* ids : {&signal.needs, &signal.unless})
            for (const std::string& id : *ids)
                if (!find_signal(catalogue, id))
                    return fail("signal {}: there is no signal {}", signal.id, id);
    }
    return {};
}

} // namespace

Result<Catalogue> parse_catalogue(std::string_view toml) {
    toml::table document;
    try {
        document = toml::parse(toml);
    } catch (const toml::parse_error& error) {
        return fail("line {}: {}", error.source().begin.line, error.description());
    }
    const auto* tables = document["signal"].as_array();
    if (document.size() != 1 || !tables || !tables->is_array_of_tables())
        return fail("expected [[signal]] tables and nothing else");

    Catalogue catalogue;
    for (const auto& table : *tables) {
        auto signal = parse_signal(*table.as_table());
        if (!signal)
            return fail(signal.error());
        catalogue.push_back(std::move(*signal));
    }
    if (const auto checked = check_references(catalogue); !checked)
        return fail(checked.error());
    return catalogue;
}

const Catalogue& builtin_catalogue() {
    static const Catalogue catalogue =
        parse_catalogue(builtin_signals_toml).value(); // A test proves it valid.
    return catalogue;
}

const Signal* find_signal(const Catalogue& catalogue, std::string_view id) {
    const auto found = std::ranges::find(catalogue, id, &Signal::id);
    return found == catalogue.end() ? nullptr : &*found;
}

} // namespace gpurun
