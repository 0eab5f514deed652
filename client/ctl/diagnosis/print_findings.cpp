#include "client/ctl/diagnosis/print_findings.h"

#include "client/ctl/cli/output.h"

namespace gpurun {
namespace {

Table::Cell label(Effect effect) {
    std::string text(to_string(effect));
    std::ranges::replace(text, '-', ' ');
    return {text, effect <= Effect::keeps_awake ? Style::bad
                  : effect == Effect::harmless  ? Style::dim
                                                : Style::warning};
}

} // namespace

void print_findings(const Findings& findings, bool name_gpus) {
    Table table;
    unsigned number = 0;
    for (const Finding& finding : findings) {
        const std::string where = name_gpus && !finding.gpu.empty() ? finding.gpu + ": " : "";
        table.add({fmt::format("{:3}.", ++number), label(finding.effect), where + finding.summary});
        if (!finding.remedy.empty())
            table.add({"", {"remedy", Style::dim}, finding.remedy});
        if (!finding.fix.empty())
            table.add({"", {"run", Style::dim}, {"sudo gpurunctl doctor --fix", Style::bold}});
        if (!finding.command.empty())
            table.add({"", {finding.fix.empty() ? "run" : "or", Style::dim}, {finding.command, Style::bold}});
    }
    table.print();
}

} // namespace gpurun
