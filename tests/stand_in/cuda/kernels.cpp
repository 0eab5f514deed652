// The stand-in compiles nothing. It has CPU versions of the self-test's kernels, which it finds by name,
// and refuses to launch any other.

#include "tests/stand_in/cuda/driver.h"

namespace stand_in::cuda {

struct Module {
    std::string image;
    std::set<std::string> kernels;
};

namespace {

using Work = std::function<void()>;

// A kernel's parameters, which are only valid during the launch.
struct Launch {
    void** parameters;
    Device& device;

    template <typename T>
    T value(int index) const {
        return *static_cast<T*>(parameters[index]);
    }

    template <typename T>
    T* array(int index, size_t count) const {
        allocation_at(value<Address>(index), count * sizeof(T));
        return value<T*>(index);
    }

    uint32_t error() const { return device.card.fault == "miscomputes" ? 1 : 0; }
};

Work sum_kernel(const Launch& launch) {
    const auto count = launch.value<uint32_t>(1);
    return [count, values = launch.array<uint32_t>(0, count), total = launch.array<uint64_t>(2, 1),
            error = launch.error()] {
        uint64_t sum = error;
        for (uint32_t i = 0; i < count; ++i)
            sum += values[i];
        *total += sum;
    };
}

Work dot_kernel(const Launch& launch) {
    const auto count = launch.value<uint32_t>(2);
    return [count, left = launch.array<uint32_t>(0, count), right = launch.array<uint32_t>(1, count),
            total = launch.array<uint64_t>(3, 1)] {
        uint64_t sum = 0;
        for (uint32_t i = 0; i < count; ++i)
            sum += uint64_t{left[i]} * right[i];
        *total += sum;
    };
}

Work mix_kernel(const Launch& launch) {
    const auto count = launch.value<uint32_t>(2);
    return [count, to = launch.array<uint32_t>(0, count), from = launch.array<uint32_t>(1, count),
            salt = launch.value<uint32_t>(3), error = launch.error()] {
        for (uint32_t i = 0; i < count; ++i)
            to[i] = (from[i] ^ salt) * 2654435761U + 1;
        to[count / 2] ^= error;
    };
}

// A busy host must not look like cards that take turns. So instead of at its time limit, a runner gives
// up at once if another context shares its card, and otherwise only after a long wait.
Work relay_kernel(const Launch& launch) {
    static std::mutex& mutex = *new std::mutex;
    static std::condition_variable& moved = *new std::condition_variable;
    const bool shares_card = launch.device.usage.use_count() > 1;
    const std::chrono::milliseconds patience(shares_card ? 10 : 20'000);
    return [baton = launch.array<uint32_t>(0, 1), seat = launch.value<uint32_t>(1),
            runners = launch.value<uint32_t>(2), goal = launch.value<uint32_t>(3), patience] {
        std::unique_lock lock(mutex);
        for (uint32_t turn = seat; turn < goal; turn += runners) {
            if (!moved.wait_for(lock, patience, [&] { return *baton == turn; }))
                return;
            ++*baton;
            moved.notify_all();
        }
    };
}

} // namespace

EXPORTED int cuModuleLoadData(Module** module, const char* image) {
    return call(__func__, [&] {
        current_context();
        static auto& modules = *new std::deque<Module>; // They last as long as the process.
        *module = &modules.emplace_back(Module{image});
    });
}

EXPORTED int cuModuleLoadDataEx(Module** module, const char* image, unsigned /*count*/, void* /*options*/,
                                void* /*values*/) {
    return cuModuleLoadData(module, image);
}

EXPORTED int cuModuleUnload(Module* /*module*/) {
    return call(__func__, [] {});
}

EXPORTED int cuModuleGetFunction(const std::string** kernel, Module* module, const char* name) {
    return call(__func__, [&] {
        require(module->image.find(std::string(".entry ") + name) != std::string::npos, not_found);
        *kernel = &*module->kernels.insert(name).first;
    });
}

EXPORTED int cuLaunchKernel(const std::string* kernel, unsigned /*grid_x*/, unsigned /*grid_y*/,
                            unsigned /*grid_z*/, unsigned /*block_x*/, unsigned /*block_y*/,
                            unsigned /*block_z*/, unsigned /*shared*/, Stream* stream, void** parameters,
                            void** /*extra*/) {
    static const std::map<std::string, Work (*)(const Launch&)> kernels{{"gpurun_sum", sum_kernel},
                                                                        {"gpurun_dot", dot_kernel},
                                                                        {"gpurun_mix", mix_kernel},
                                                                        {"gpurun_relay", relay_kernel}};
    return call(__func__, [&] {
        require(kernels.contains(*kernel), not_supported);
        Device& device = current_context().device;
        enqueue(stream, [&device, work = kernels.at(*kernel)({parameters, device})] {
            const std::lock_guard lock(device.engine);
            work();
        });
    });
}

} // namespace stand_in::cuda
