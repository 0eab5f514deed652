#pragma once

#include "cuda/nvml_api.h"
#include "model/cards.h"

namespace gpurun {

// A card that fails is marked in its `error`, so that it does not hide the others.
Card read_card(const Nvml& nvml, const std::string& address);

// Starts NVML when it is first needed, and tries again after a failure: the driver may load later.
class CardProbe {
public:
    CardReport answer(const CardQuery& query);

private:
    std::optional<Nvml> nvml_;
};

} // namespace gpurun
