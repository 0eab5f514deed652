#pragma once

extern "C" {
#include <squashfuse/squashfuse.h>
}

#include <dlfcn.h>

namespace gpurun {

// The functions of libsquashfuse, which is loaded on first use and then stays.
class Squashfuse {
public:
    static constexpr const char* soname = "libsquashfuse.so.0";

    static const Squashfuse& library() {
        static const Squashfuse loaded;
        return loaded;
    }

    bool is_installed() const { return complete_; }

private:
    void* find(const char* name) {
        void* const function = handle_ != nullptr ? dlsym(handle_, name) : nullptr;
        complete_ &= function != nullptr;
        return function;
    }

    void* handle_ = dlopen(soname, RTLD_NOW | RTLD_LOCAL);
    bool complete_ = true;

public:
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared.
#define GPURUN_SQUASHFUSE(name)                                                                              \
    decltype(&sqfs_##name) name = reinterpret_cast<decltype(name)>(find("sqfs_" #name))
    // NOLINTEND(bugprone-macro-parentheses)
    GPURUN_SQUASHFUSE(init);
    GPURUN_SQUASHFUSE(destroy);
    GPURUN_SQUASHFUSE(inode_root);
    GPURUN_SQUASHFUSE(inode_get);
    GPURUN_SQUASHFUSE(readlink);
    GPURUN_SQUASHFUSE(read_range);
    GPURUN_SQUASHFUSE(dir_open);
    GPURUN_SQUASHFUSE(dir_next);
    GPURUN_SQUASHFUSE(dentry_init);
    GPURUN_SQUASHFUSE(dentry_name);
    GPURUN_SQUASHFUSE(dentry_inode);
    GPURUN_SQUASHFUSE(dentry_mode);
#undef GPURUN_SQUASHFUSE
};

} // namespace gpurun
