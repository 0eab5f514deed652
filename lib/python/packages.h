#pragma once

#include "invocation/invocation.h"

namespace gpurun {

// Whether a package comes in builds with and without GPU support.
bool has_gpu_builds(std::string_view package);
// Whether the copy of such a package in the directory `root` is built for CUDA or ROCm.
bool is_gpu_build(const Invocation& python, const std::string& root, std::string_view package);

// The frameworks that a package does its work with but imports lazily, out of a scan's sight.
Strings hidden_frameworks(std::string_view package);

// Whether a package serves programs of every kind, so that its own imports say nothing about its user.
bool is_general_package(std::string_view package);

} // namespace gpurun
