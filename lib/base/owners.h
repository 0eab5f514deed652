#pragma once

#include <unistd.h>

#include <memory>
#include <utility>

namespace gpurun {

class UniqueFd {
public:
    UniqueFd() = default;
    explicit UniqueFd(int fd) : fd_(fd) {}
    UniqueFd(UniqueFd&& other) noexcept : fd_(other.release()) {}
    UniqueFd& operator=(UniqueFd&& other) noexcept {
        reset(other.release());
        return *this;
    }
    ~UniqueFd() { reset(); }

    int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }
    int release() { return std::exchange(fd_, -1); }
    void reset(int fd = -1) {
        if (fd_ >= 0)
            ::close(fd_);
        fd_ = fd;
    }

private:
    int fd_ = -1;
};

template <auto Release>
struct Releaser {
    template <typename T>
    void operator()(T* handle) const {
        Release(handle);
    }
};

// Owns a C library's handle: Handle<sd_bus, sd_bus_unref>.
template <typename T, auto Release>
using Handle = std::unique_ptr<T, Releaser<Release>>;

// Adapts an owner to a C function's output parameter, like C++23's std::out_ptr: sd_bus_new(Out(bus)).
template <typename Owner>
class Out {
public:
    explicit Out(Owner& owner) : owner_(owner) {}
    Out(const Out&) = delete;
    ~Out() { owner_.reset(raw_); }
    operator typename Owner::pointer*() { return &raw_; }

private:
    Owner& owner_;
    typename Owner::pointer raw_ = nullptr;
};

} // namespace gpurun
