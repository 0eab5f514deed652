#pragma once

#include "client/ctl/cli/output.h"
#include "diagnosis/finding.h"

namespace gpurun {

// As print_line(), wrapped to the terminal.
void print_paragraph(std::string_view text, Style style);

// A numbered list to follow a headline, each with its remedy and command. With `name_gpus`, each also says
// which GPU it is about.
void print_findings(const Findings& findings, bool name_gpus);

// What the answer may lack, to close it with.
void print_notes(const Strings& notes);

} // namespace gpurun
