#include "base/files.h"
#include "settings/settings.h"
#include "tests/manual/help_tree.h"
#include "tests/simulator/simulation.h"

#include <gmock/gmock.h>

namespace gpurun {
namespace {

using Sections = std::map<std::string, Names>;

// The terms that a manual page defines (.TP), without their markup, by heading.
Sections terms_of(const std::string& page) {
    const std::string plain = Sandbox()
                                  .run({"sed", "-E", R"(s/\\f[BIRP]|\\[&%:]//g; s/\\-/-/g; s/\\\(dq/"/g)",
                                        source_path("docs/man/" + page)})
                                  .output;
    Sections sections;
    std::string heading;
    std::string_view previous;
    for (const std::string_view line : split(plain, "\n")) {
        if (line.starts_with(".SH ") || line.starts_with(".SS "))
            sections[heading = line.substr(4)];
        else if (previous == ".TP" || previous == ".TQ")
            sections[heading].emplace(line);
        previous = line;
    }
    return sections;
}

Names options_in(const Names& terms) {
    Names options;
    for (const std::string& term : terms)
        for (const std::string_view word : split(term, ", "))
            if (word.starts_with('-'))
                options.emplace(word);
    return options;
}

TEST(ManualPages, AreFreeOfMistakesInTheirMarkup) {
    const Captured typeset = Sandbox().shell(
        formatted("for page in {}/*.[158]; do groff -man -ww -z -Tutf8 \"$page\" || exit; done",
                  shell_quote(source_path("docs/man"))));
    EXPECT_EQ(typeset.status, 0);
    EXPECT_EQ(typeset.error, "");
}

TEST(ManualPages, HaveTheOptionsOfTheHelp) {
    const Sandbox sandbox;
    sandbox.link("bin/optirun", build_path("bin/gpurun"));
    for (const std::string page : {"gpurun.1", "gpurund.8", "optirun.1"}) {
        const HelpText help(sandbox.run({page.substr(0, page.find('.')), "--help"}).output);
        EXPECT_EQ(options_in(terms_of(page).at("OPTIONS")), names_of(help.options)) << page;
    }
}

TEST(ManualPages, HaveEachSubcommandWithItsOptions) {
    Sections documented;
    for (const auto& [heading, terms] : terms_of("gpurunctl.1"))
        if (heading.starts_with("gpurunctl "))
            documented[std::string(
                trim(heading.substr(0, heading.find_first_of("[ABCDEFGHIJKLMNOPQRSTUVWXYZ"))))] =
                options_in(terms);
    for (const auto& [command, help] : help_tree(Sandbox(), "gpurunctl")) {
        if (!help.subcommands.empty())
            continue;
        Names options = names_of(help.options);
        for (const char* everywhere : {"-h", "--help", "--json"})
            options.erase(everywhere);
        EXPECT_TRUE(documented.contains(command)) << command;
        EXPECT_EQ(documented[command], options) << command;
        documented.erase(command);
    }
    EXPECT_THAT(documented, testing::IsEmpty());
}

// The reader's warnings about unknown names list the known ones.
TEST(ManualPages, HaveEverySettingWithAValidValue) {
    const Sandbox sandbox;
    const auto warnings_for = [&](const std::string& text) {
        sandbox.write("etc/config.toml", text);
        return join(load_settings(sandbox.environment).warnings, "\n");
    };
    const std::string sections = warnings_for("[unknown]\nunknown = 1");
    Sections terms = terms_of("gpurun-settings.5");
    ASSERT_THAT(sections, testing::HasSubstr("[power]"));
    for (const std::string_view section :
         split(std::string_view(sections).substr(sections.find("[power]")), ", ")) {
        if (!section.starts_with('['))
            continue;
        const std::string known = warnings_for(formatted("{}\nunknown = 1", section));
        const auto keys = split(std::string_view(known).substr(known.rfind(" has ") + 5), ", ");
        Names documented;
        for (const std::string& term : terms[std::string(section)]) {
            documented.insert(term.substr(0, term.find(' ')));
            EXPECT_EQ(warnings_for(formatted("{}\n{}", section, term)), "");
        }
        EXPECT_EQ(documented, Names(keys.begin(), keys.end())) << section;
    }
}

TEST(ManualPages, HaveTheBusInterfacesOfTheRunningDaemon) {
    const Simulation laptop("laptop");
    const Captured introspection = laptop.shell(
        R"(gdbus introspect --system --dest org.gpurun.Manager1 --object-path / --recurse |)"
        R"( sed -E '/^ *@/d; s/ = .*/;/; s/^ *(methods|signals|properties):$//; s/[{}]$/;/' | tr -s ' \n' ' ')");
    Sections served;
    std::string interface;
    for (std::string_view member : split(introspection.output, ";")) {
        member = trim(member);
        if (member.starts_with("interface "))
            interface = member.substr(member.find(' ') + 1);
        else if (!interface.starts_with("org.freedesktop.") &&
                 (member.starts_with("read") || member.ends_with(')')))
            served[interface].emplace(member);
    }
    Sections documented = terms_of("org.gpurun.Manager1.5");
    std::erase_if(documented, [](const auto& section) { return !section.first.contains('.'); });
    ASSERT_TRUE(served.contains("org.gpurun.Gpu1")) << introspection.error;
    EXPECT_EQ(documented, served);
}

} // namespace
} // namespace gpurun
