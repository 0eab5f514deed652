#pragma once

#include "base/result.h"

#include <stdexcept>
#include <type_traits>

namespace gpurun {

// A failed call into libcuda or NVML. Work on a card is a long run of calls that end together at the
// first failure, so this is an exception; attempt() turns it into a Result before it leaves that work.
struct DriverError : std::runtime_error {
    DriverError(const std::string& message, int driver_status)
        : std::runtime_error(message), status(driver_status) {}

    int status;
};

template <typename Work>
auto attempt(Work&& work) -> Result<std::invoke_result_t<Work>> {
    try {
        if constexpr (std::is_void_v<std::invoke_result_t<Work>>) {
            work();
            return {};
        } else {
            return work();
        }
    } catch (const DriverError& error) {
        return fail(Error{error.what()});
    }
}

// One of the driver's libraries. It stays loaded, because it starts threads that outlive any shutdown.
class DriverLibrary {
public:
    static constexpr int status_missing_function = -1;

    DriverLibrary(const DriverLibrary&) = delete;
    virtual ~DriverLibrary() = default;

    void* find(const char* symbol) const;
    [[noreturn]] void raise(const char* function, int status) const;

protected:
    // Throws DriverError.
    explicit DriverLibrary(const char* soname);
    virtual std::string describe(int status) const = 0;

private:
    void* handle_;
};

// A function of a DriverLibrary, all of which return 0 for success.
template <typename... Parameters>
class DriverFunction {
public:
    DriverFunction(const DriverLibrary& library, const char* name)
        : library_(library), name_(name), function_(reinterpret_cast<Function>(library.find(name))) {}

    // Throws DriverError.
    void operator()(Parameters... arguments) const { check(status(arguments...)); }

    void check(int result) const {
        if (result != 0)
            library_.raise(name_, result);
    }

    int status(Parameters... arguments) const {
        return function_ != nullptr ? function_(arguments...) : DriverLibrary::status_missing_function;
    }

private:
    using Function = int (*)(Parameters...);

    const DriverLibrary& library_;
    const char* name_;
    Function function_;
};

// For the lists of functions in driver_api.h and nvml_api.h.
#define GPURUN_DRIVER_FUNCTION(name, ...) const DriverFunction<__VA_ARGS__> name{*this, #name};

} // namespace gpurun
