#pragma once

#include "diagnosis/finding.h"

namespace gpurun {

// A numbered list, each with its remedy and command. With `name_gpus`, each also says which GPU it is about.
void print_findings(const Findings& findings, bool name_gpus);

} // namespace gpurun
