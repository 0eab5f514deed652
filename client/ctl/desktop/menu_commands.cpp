#include "client/ctl/desktop/menu_commands.h"

#include "client/ctl/cli/output.h"
#include "menu/menu.h"
#include "menu/session.h"

namespace gpurun {
namespace {

using MenuAction = std::function<Result<int>(const MenuPlaces&, Format)>;

CommandLine::Action with_menu_places(MenuAction action) {
    return [action = std::move(action)](Format format) -> Result<int> {
        const auto places = MenuPlaces::find(Environment::current());
        return places ? action(*places, format) : fail(places.error());
    };
}

void print_menu_table(const MenuPlaces& places, const MenuState& state, bool watched) {
    const auto fact = [](bool fine, const char* yes, const char* no) {
        return fine ? Table::Cell(yes) : Table::Cell(no, Style::warning);
    };
    Table table;
    table.add({"Menu",
               {formatted("enabled, {} applications start through gpurun", state.plan.routed), Style::good}});
    table.add({"Directory", places.menu});
    table.add(
        {"Entries", fact(state.outdated == 0, "current", "out of date: run 'gpurunctl desktop refresh'")});
    table.add({"Updates", fact(watched, "automatic",
                               "no systemd user manager is watching: run 'gpurunctl desktop refresh' after "
                               "installing applications")});
    table.add({"Session", fact(places.in_session(), "uses the entries",
                               "does not have the directory first on XDG_DATA_DIRS: log out and in again")});
    table.print();
}

void print_menu_state(const MenuPlaces& places, const MenuState& state, Format format) {
    const bool watched = state.enabled && menu_is_watched(places);
    if (format == Format::json)
        print_json({{"enabled", state.enabled},
                    {"directory", places.menu},
                    {"routed", state.plan.routed},
                    {"current", state.outdated == 0},
                    {"watched", watched},
                    {"in_session", state.enabled && places.in_session()},
                    {"left_alone", state.plan.left_alone}});
    else if (state.enabled)
        print_menu_table(places, state, watched);
    else
        print_line(
            "The menu is disabled; 'gpurunctl desktop enable' starts its applications through gpurun.");
}

Result<int> run_menu_enable(const MenuPlaces& places, Format format) {
    auto state = enable_menu(places);
    if (!state)
        return fail(state.error());
    state->outdated = 0;
    print_menu_state(places, *state, format);
    return 0;
}

Result<int> run_menu_status(const MenuPlaces& places, Format format) {
    const auto state = check_menu(places);
    if (!state)
        return fail(state.error());
    print_menu_state(places, *state, format);
    if (format == Format::text && !state->plan.left_alone.empty()) {
        Table table({"LEFT ALONE", "BECAUSE"});
        for (const auto& [id, reason] : state->plan.left_alone)
            table.add({id, reason});
        print_line();
        table.print();
    }
    return 0;
}

Result<int> run_menu_refresh(const MenuPlaces& places, Format format) {
    const auto state = refresh_menu(places);
    if (!state)
        return fail(state.error());
    if (format == Format::json)
        print_json({{"enabled", state->enabled}, {"changed", state->outdated}});
    else if (!state->enabled)
        print_menu_state(places, *state, format);
    else if (state->outdated > 0)
        print_line(formatted("Files updated: {}", state->outdated));
    return 0;
}

Result<int> run_menu_disable(const MenuPlaces& places, Format format) {
    const auto copies = disable_menu(places);
    if (!copies)
        return fail(copies.error());
    if (format == Format::json) {
        print_json({{"enabled", false}, {"copies", *copies}});
        return 0;
    }
    print_line("The menu is disabled.");
    if (!copies->empty())
        print_line(formatted("{}/bin stays, because your own entries start programs from it:", places.menu));
    for (const std::string& copy : *copies)
        print_line("  " + copy);
    return 0;
}

} // namespace

void add_menu_commands(CommandLine& gpurunctl) {
    CommandLine desktop = gpurunctl.subcommand("desktop", "Start the menu's applications through gpurun");
    desktop.action(with_menu_places(run_menu_status));
    desktop.subcommand("enable", "Generate menu entries and keep them current")
        .action(with_menu_places(run_menu_enable));
    desktop.subcommand("disable", "Remove all that 'enable' made").action(with_menu_places(run_menu_disable));
    desktop.subcommand("status", "Show whether the entries are in use, and what was left alone")
        .action(with_menu_places(run_menu_status));
    desktop.subcommand("refresh", "Bring the entries up to date now")
        .action(with_menu_places(run_menu_refresh));
}

} // namespace gpurun
