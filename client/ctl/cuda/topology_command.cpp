#include "client/ctl/cuda/topology_command.h"

#include "base/host.h"
#include "client/ctl/cli/output.h"
#include "cuda_topology/topology.h"
#include "names/names.h"
#include "units/units.h"

#include <algorithm>

namespace gpurun {
namespace {

template <typename T>
Json known_or_null(bool known, const T& value) {
    return known ? Json(value) : Json();
}

Json card_json(const TopologyCard& placed) {
    const Card card = placed.card.value_or(Card{});
    Json instances = Json::array();
    for (const CardUnit& instance : card.mig_instances)
        instances.push_back(
            {{"uuid", instance.uuid}, {"name", instance.name}, {"memory_bytes", instance.total_bytes}});
    return {{"index", placed.gpu.index},
            {"pci", placed.gpu.address},
            {"name", placed.gpu.name},
            {"driver", placed.gpu.driver},
            {"power", placed.gpu.power.status},
            {"numa_node", known_or_null(placed.numa_node >= 0, placed.numa_node)},
            {"cpus", placed.cpus},
            {"memory_bytes", known_or_null(card.total_bytes > 0, card.total_bytes)},
            {"pcie_generation", known_or_null(placed.pcie_generation > 0, placed.pcie_generation)},
            {"pcie_lanes", known_or_null(placed.pcie_lanes > 0, placed.pcie_lanes)},
            {"mig_instances", instances},
            {"error", card.error}};
}

Json topology_json(const Topology& topology) {
    Json gpus = Json::array();
    Json pairs = Json::array();
    for (size_t from = 0; from < topology.cards.size(); ++from) {
        gpus.push_back(card_json(topology.cards[from]));
        for (size_t to = 0; to < topology.cards.size(); ++to) {
            const Route& route = topology.routes[from][to];
            if (from != to)
                pairs.push_back(
                    {{"from", topology.cards[from].gpu.address},
                     {"to", topology.cards[to].gpu.address},
                     {"link", to_string(route.link)},
                     {"nvlinks", route.nvlinks},
                     {"peer_access", known_or_null(route.peer_access.has_value(), route.peer_access == true)},
                     {"reason", route.reason}});
        }
    }
    return {{"host", host_name()}, {"gpus", gpus}, {"pairs", pairs}, {"note", topology.unasked}};
}

Table::Cell card_state(const TopologyCard& placed) {
    if (placed.card && !placed.card->error.empty())
        return {placed.card->error, placed.card->hidden ? Style::dim : Style::bad};
    if (placed.card && placed.card->mig_enabled)
        return formatted("{} MIG instances", placed.card->mig_instances.size());
    if (!placed.gpu.usable())
        return {placed.gpu.driver.empty() ? "no driver" : placed.gpu.driver, Style::dim};
    return placed.gpu.power.asleep() && !placed.card ? "asleep" : "ready";
}

void print_cards(const Topology& topology) {
    Table table({"GPU", "PCI", "NAME", "MEMORY", "PCIE", "NUMA", "CPUS", "STATE"});
    for (const TopologyCard& placed : topology.cards)
        table.add(
            {std::to_string(placed.gpu.index), placed.gpu.address, placed.gpu.name,
             placed.card && placed.card->total_bytes > 0 ? format_size(placed.card->total_bytes) : "-",
             placed.pcie_lanes > 0 ? formatted("{}.0 x{}", placed.pcie_generation, placed.pcie_lanes) : "-",
             placed.numa_node >= 0 ? std::to_string(placed.numa_node) : "-",
             placed.cpus.empty() ? "-" : placed.cpus, card_state(placed)});
    table.print();
}

void print_matrix(const Topology& topology, const std::string& title,
                  const std::function<Table::Cell(const Route&)>& cell) {
    Strings headings{title};
    for (const TopologyCard& placed : topology.cards)
        headings.push_back(formatted("GPU {}", placed.gpu.index));
    Table table(headings);
    for (size_t from = 0; from < topology.cards.size(); ++from) {
        std::vector<Table::Cell> row{headings[from + 1]};
        for (size_t to = 0; to < topology.cards.size(); ++to)
            row.push_back(from == to ? "-" : cell(topology.routes[from][to]));
        table.add(std::move(row));
    }
    print_line();
    table.print();
}

Table::Cell link_cell(const Route& route) {
    if (route.nvlinks > 0)
        return {formatted("{} x{}", to_string(route.link), route.nvlinks), Style::good};
    return std::string(to_string(route.link));
}

void print_peer_access(const Topology& topology) {
    Strings reasons;
    print_matrix(topology, "PEER ACCESS", [&](const Route& route) -> Table::Cell {
        if (route.peer_access == true)
            return {"yes", Style::good};
        if (route.reason == topology.unasked)
            return {"?", Style::dim};
        if (!std::ranges::contains(reasons, route.reason))
            reasons.push_back(route.reason);
        const auto number = std::ranges::find(reasons, route.reason) - reasons.begin() + 1;
        return {formatted("{} [{}]", route.peer_access ? "no" : "?", number), Style::warning};
    });
    for (size_t i = 0; i < reasons.size(); ++i)
        print_line(formatted("[{}] {}", i + 1, reasons[i]));
}

void print_topology(const Topology& topology) {
    if (topology.cards.empty()) {
        print_line("This machine has no discrete GPU.");
        return;
    }
    print_cards(topology);
    if (topology.cards.size() > 1) {
        print_matrix(topology, "LINK", link_cell);
        print_peer_access(topology);
    } else {
        print_line();
        print_line("One card, so there are no links and no peers.");
    }
    if (!topology.unasked.empty())
        print_line(formatted("Only what the kernel knows is shown: {}.", topology.unasked));
}

} // namespace

void add_topology_command(CommandLine& gpurunctl) {
    CommandLine command =
        gpurunctl.subcommand("topology", "Show how the cards are linked, and which can access each other");
    bool& wake = command.make_options<bool>();
    command.flag("--wake", wake, "Ask the driver even if that wakes a sleeping card");
    command.action([&wake](Format format) -> Result<int> {
        const Topology topology = read_topology(describe_machine(), wake ? Waking::allowed : Waking::never);
        if (format == Format::json)
            print_json(topology_json(topology));
        else
            print_topology(topology);
        return 0;
    });
}

} // namespace gpurun
