#include "signals/catalogue.h"

#include "toml/toml.h"

#include <algorithm>

namespace gpurun {

extern const std::string_view builtin_signals_toml;
extern const std::string_view general_library_list;

namespace {

template <typename T>
using Named = std::pair<std::string_view, T>;

constexpr Named<SignalKind> kind_names[] = {
    {"compute", SignalKind::compute}, {"3d", SignalKind::rendering}, {"hint", SignalKind::hint},
    {"light", SignalKind::light},     {"host", SignalKind::host},
};

constexpr Named<Source> source_names[] = {
    {"calls", Source::calls},
    {"imports", Source::imports},
    {"text", Source::text},
    {"libraries", Source::libraries},
    {"dlopens", Source::dlopens},
    {"sections", Source::sections},
    {"files", Source::files},
    {"assets", Source::assets},
    {"categories", Source::categories},
    {"mime_types", Source::mime_types},
    {"words", Source::words},
    {"python_modules", Source::python_modules},
    {"java_packages", Source::java_packages},
    {"windows_imports", Source::windows_imports},
    {"arguments", Source::arguments},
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

std::optional<std::string> text_value(const Json& value) {
    return value.is_string() ? std::optional(value.get<std::string>()) : std::nullopt;
}

std::optional<int> number_value(const Json& value) {
    return value.is_number_integer() ? std::optional(value.get<int>()) : std::nullopt;
}

// A list is an array of strings, or one string of words.
std::optional<Strings> list_value(const Json& value) {
    if (value.is_string()) {
        const auto words = split(value.get_ref<const std::string&>(), " \n");
        return Strings(words.begin(), words.end());
    }
    if (!value.is_array() || !std::ranges::all_of(value, &Json::is_string))
        return std::nullopt;
    return value.get<Strings>();
}

bool set_signal_field(Signal& signal, std::string_view key, const Json& value) {
    if (key == "id")
        return assign_field(signal.id, text_value(value));
    if (key == "sentence")
        return assign_field(signal.sentence, text_value(value));
    if (key == "kind")
        return assign_field(signal.kind, value_named(kind_names, text_value(value).value_or("")));
    if (key == "weight")
        return assign_field(signal.weight, number_value(value));
    if (key == "minimum")
        return assign_field(signal.minimum, number_value(value)) && signal.minimum > 0;
    if (key == "needs")
        return assign_field(signal.needs, list_value(value));
    if (key == "unless")
        return assign_field(signal.unless, list_value(value));
    const auto source = value_named(source_names, key);
    return source && assign_field(signal.patterns[*source], list_value(value));
}

Result<Signal> parse_signal(const Json& table) {
    for (const char* key : {"id", "kind", "weight", "sentence"})
        if (!table.contains(key))
            return fail("\"{}\" is missing from {}", key, dump_json(table));
    Signal signal;
    for (const auto& [key, value] : table.items())
        if (!set_signal_field(signal, key, value))
            return fail("signal {}: \"{}\" is unknown or has a wrong value", dump_json(table["id"]), key);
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
    const auto document = parse_toml(toml, "signals");
    if (!document)
        return fail(document.error());
    if (document->size() != 1 || !document->contains("signal") || !document->at("signal").is_array())
        return fail("expected [[signal]] tables and nothing else");

    Catalogue catalogue;
    for (const Json& table : document->at("signal")) {
        auto signal = parse_signal(table);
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

bool is_general_library(std::string_view name) {
    static const std::vector<std::string_view> patterns = [] {
        std::vector<std::string_view> words;
        for (const std::string_view line : split(general_library_list, "\n"))
            std::ranges::copy(split(line.substr(0, line.find('#')), " "), std::back_inserter(words));
        return words;
    }();
    if (name.starts_with("lib"))
        name.remove_prefix(3);
    return std::ranges::any_of(patterns, [&](std::string_view pattern) {
        if (pattern.ends_with('*'))
            return name.starts_with(pattern.substr(0, pattern.size() - 1));
        return name.size() > pattern.size() && name.starts_with(pattern) &&
               std::string_view(".-_0123456789").contains(name.substr(pattern.size(), 1));
    });
}

const Signal* find_signal(const Catalogue& catalogue, std::string_view id) {
    const auto found = std::ranges::find(catalogue, id, &Signal::id);
    return found == catalogue.end() ? nullptr : &*found;
}

} // namespace gpurun
