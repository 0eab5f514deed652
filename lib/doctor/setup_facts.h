#pragma once

#include "diagnosis/activity.h"
#include "diagnosis/power_facts.h"
#include "doctor/installation.h"
#include "model/cards.h"

namespace gpurun {

// A device node that this user may not open.
struct DeniedNode {
    std::string path;
    std::string group; // The system group that may, if any.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeniedNode, path, group)

// Everything that `doctor` judges.
struct SetupFacts {
    Snapshot machine;
    PowerFacts power;
    Installation installation;
    Activity activity;

    std::string nvidia_version; // Of the loaded module.
    bool nvidia_uvm_loaded = false;
    bool nvidia_drm_loaded = false;
    bool secure_boot = false;
    Strings missing_nodes;
    std::vector<DeniedNode> denied_nodes;
    std::optional<CudaStart> cuda; // Nothing when it was not tried.

    std::vector<ConfigLine> removal_rules;   // udev rules that remove NVIDIA's PCI functions.
    std::vector<ConfigLine> global_steering; // Offload variables in every session's environment.
    Strings enabled_services;                // Those of other switching tools.
    Strings generated_files;                 // Likewise.
    Strings settings_warnings;
};

enum class CudaCheck { if_harmless, always };

// Wakes no card, unless the check of CUDA is asked for always.
SetupFacts gather_setup_facts(SystemReader& system, const Snapshot& machine, const Environment& environment,
                              Activity activity, CudaCheck cuda_check);

} // namespace gpurun
