#include "client/ctl/cuda/selftest_report.h"

#include "base/environment.h"
#include "base/host.h"
#include "client/ctl/cli/output.h"
#include "units/units.h"

#include <unistd.h>

namespace gpurun {
namespace {

std::string heading_of(const Check& check) {
    std::string workers = join(check.workers, check.name == "peer-copy" ? " > " : ", ");
    if (check.workers.size() > 2)
        workers = formatted("{} cards", check.workers.size());
    return formatted("[{}/{}] {:<11}  {:<15}", check.stage, selftest_stages, check.name, workers);
}

} // namespace

SelftestReport::SelftestReport(Format format, const std::vector<VisibleCard>& cards,
                               const std::string& cuda_version, size_t bytes)
    : format_(format), document_{{"host", host_name()},    {"cuda_version", cuda_version},
                                 {"buffer_bytes", bytes},  {"two_contexts_on_one_card", false},
                                 {"notes", Json::array()}, {"checks", Json::array()}} {
    Table table;
    for (const VisibleCard& card : cards) {
        table.add({{card.label, Style::bold}, card.address, card.name});
        document_["gpus"].push_back({{"label", card.label},
                                     {"ordinal", card.ordinal},
                                     {"pci", card.address},
                                     {"name", card.name},
                                     {"uuid", card.uuid}});
    }
    if (format_ == Format::text) {
        table.print();
        print_line(formatted("CUDA {}, buffers of {}", cuda_version, format_size(bytes)));
        print_line();
    }
}

SelftestObserver SelftestReport::observer() {
    return {.starting = [this](const Check& check) { show_progress(heading_of(check) + "  ..."); },
            .finished = [this](const Check& check) { add(check); },
            .doubling =
                [this](const std::string& label) {
                    document_["two_contexts_on_one_card"] = true;
                    note(formatted("One card: the rest runs on two contexts of {}, so expect no speed-up.",
                                   label));
                }};
}

void SelftestReport::note(const std::string& text) {
    document_["notes"].push_back(text);
    if (format_ == Format::text)
        print_line(text, Style::dim);
}

void SelftestReport::add(const Check& check) {
    failures_ += check.passed ? 0 : 1;
    Json entry{{"name", check.name},
               {"on", check.workers},
               {"passed", check.passed},
               {"summary", check.result.summary}};
    entry.update(check.result.figures);
    document_["checks"].push_back(std::move(entry));

    show_progress("");
    if (format_ == Format::text) {
        Table line;
        line.add({heading_of(check),
                  check.passed ? Table::Cell("ok    ", Style::good) : Table::Cell("FAILED", Style::bad),
                  check.result.summary});
        line.print();
    }
}

bool SelftestReport::conclude() {
    const size_t checks = document_["checks"].size();
    document_["passed"] = failures_ == 0;
    if (format_ == Format::json) {
        print_json(document_);
    } else {
        print_line();
        if (failures_ == 0)
            print_line(formatted("All {} checks passed: every result is the same as the CPU's.", checks),
                       Style::good);
        else
            print_line(formatted("{} of {} checks failed.", failures_, checks), Style::bad);
    }
    return failures_ == 0;
}

void SelftestReport::show_progress(const std::string& text) const {
    if (isatty(STDERR_FILENO) != 0 && Environment::current().value("TERM") != "dumb")
        std::fputs(("\r\033[K" + printable(text)).c_str(), stderr);
}

} // namespace gpurun
