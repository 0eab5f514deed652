#include "tests/stand_in/machine.h"

#include <nlohmann/json.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <mutex>
#include <sstream>

namespace stand_in {
namespace {

std::string read_state(const std::string& name) {
    std::ostringstream text;
    text << std::ifstream(state_path(name)).rdbuf();
    return text.str();
}

Unit parse_unit(const nlohmann::json& entry) {
    const auto bytes = [&](const char* key, uint64_t fallback) { return entry.value(key, fallback) << 20; };
    return {entry.value("uuid", ""), entry.value("name", "Stand-in GPU"), bytes("memory_mib", 24576),
            bytes("used_mib", 0), bytes("unlisted_mib", 0)};
}

std::vector<Card> parse_cards(const std::string& text) {
    const auto entries = nlohmann::json::parse(text, nullptr, false);
    std::vector<Card> cards;
    for (unsigned i = 0; entries.is_array() && i < entries.size(); ++i) {
        const nlohmann::json& entry = entries[i];
        if (entry.value("hidden", false))
            continue;
        Card& card = cards.emplace_back(Card{parse_unit(entry)});
        card.address = entry.value("address", "");
        card.minor = entry.value("minor", i);
        card.speed = entry.value("speed", 0);
        card.compute_mode = entry.value("compute_mode", 0);
        card.peer_status = entry.value("peer_status", 0);
        card.display = entry.value("display", false);
        card.nvswitch = entry.value("nvswitch", false);
        card.fault = entry.value("fault", "");
        card.nvlink = entry.value("nvlink", card.nvlink);
        for (const auto& instance : entry.value("mig", nlohmann::json::array()))
            card.mig.push_back(parse_unit(instance));
    }
    std::ranges::sort(cards, {}, &Card::address);
    return cards;
}

} // namespace

PciAddress::PciAddress(const std::string& text) {
    std::vector<unsigned> fields;
    std::istringstream input(text);
    for (std::string field; std::getline(input, field, ':');)
        fields.push_back(strtoul(field.c_str(), nullptr, 16));
    if (fields.size() != 2 && fields.size() != 3)
        return;
    domain = fields.size() == 3 ? fields.front() : 0;
    bus = fields[fields.size() - 2];
    device = fields.back();
}

std::string PciAddress::bus_id(int domain_digits) const {
    std::array<char, 32> text{};
    snprintf(text.data(), text.size(), "%0*X:%02X:%02X.0", domain_digits, domain, bus, device);
    return text.data();
}

std::string state_path(const std::string& name) {
    const char* directory = getenv("GPURUN_STAND_IN_DIR");
    return std::string(directory != nullptr ? directory : "/nonexistent") + "/" + name;
}

std::vector<Card> read_cards() {
    struct Parsed {
        std::mutex mutex;
        std::string text;
        std::vector<Card> cards;
    };
    static Parsed& parsed = *new Parsed; // Stream threads may still run while the process exits.
    const std::string text = read_state("cards.json");
    const std::lock_guard lock(parsed.mutex);
    if (text != parsed.text) {
        parsed.cards = parse_cards(text);
        parsed.text = text;
    }
    return parsed.cards;
}

Card read_card(const std::string& address) {
    for (const Card& card : read_cards())
        if (card.address == address)
            return card;
    return {.address = address, .fault = "lost"};
}

int peer_status(const Card& from, const Card& to) {
    constexpr int not_supported = 5;
    return from.mig.empty() && to.mig.empty() ? std::max(from.peer_status, to.peer_status) : not_supported;
}

int injected_error(const std::string& name) {
    return static_cast<int>(strtol(read_state(name).c_str(), nullptr, 10));
}

std::vector<int> open_nodes() {
    const char* root = getenv("UMOCKDEV_DIR");
    if (root == nullptr)
        return {};
    std::vector<std::string> names{"ctl"};
    for (const Card& card : read_cards())
        names.push_back(std::to_string(card.minor));
    std::vector<int> descriptors;
    for (const std::string& name : names)
        if (const int fd = open((root + ("/dev/nvidia" + name)).c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY);
            fd >= 0)
            descriptors.push_back(fd);
    return descriptors;
}

void record_call(const char* function, const std::string& detail) {
    const int fd = open(state_path("calls").c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0)
        return;
    dprintf(fd, "%d %s%s%s\n", getpid(), function, detail.empty() ? "" : " ", detail.c_str());
    close(fd);
}

void copy_text(const std::string& text, char* buffer, size_t size) {
    if (size > 0)
        buffer[text.copy(buffer, size - 1)] = '\0';
}

} // namespace stand_in
