#include "base/environment.h"

#include "tests/fuzz/targets/targets.h"
#include <cstdint>
#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's entry point.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using namespace gpurun;
    static const FuzzTarget target = fuzz_targets().at(Environment::current().value("GPURUN_FUZZ_TARGET"));
    target({reinterpret_cast<const char*>(data), size});
    return 0;
}
