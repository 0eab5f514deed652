#pragma once

#include "model/decision.h"
#include "model/evidence.h"
#include "tests/support/sandbox.h"

#include <gmock/gmock.h>

namespace gpurun {

// Builds small programs and inspects them.
class Programs : public testing::Test {
protected:
    // The calls of a plain fixed-function 3D scene, and of a 2D game.
    static Strings scene_calls() {
        return {"glViewport", "glFrustum", "glLightfv", "glNormal3f", "glCullFace"};
    }
    static Strings sprite_calls() { return {"glViewport", "glOrtho", "glBindTexture", "glDrawArrays"}; }

    // C source that calls `functions` and holds `strings`.
    static std::string source(const Strings& functions, const Strings& strings = {});

    // A shared library that defines `functions`; its soname is its file name.
    std::string library(const std::string& path, const Strings& functions = {}, Strings flags = {}) const;
    // A shared library whose `source` may call functions that nothing defines.
    std::string module(const std::string& path, const std::string& source, Strings flags = {}) const;
    // An executable that links the libraries in `flags` whether it calls them or not.
    std::string program(const std::string& path, const std::string& source, Strings flags = {}) const;
    // The same, with a stand-in for libGL.so.1 that defines `calls`.
    std::string gl_program(const std::string& path, const Strings& calls, const Strings& strings = {}) const;
    void desktop_entry(const std::string& program, const std::string& lines) const;
    void must_run(const Strings& argv) const;

    Evidence evidence(const std::string& program, const std::string& root = "") const;
    Decision decision(const std::string& program, bool on_battery = false) const;
    Strings signals(const std::string& program, const std::string& root = "") const;
    bool is_discrete(const std::string& program) const {
        return decision(program).verdict == Verdict::discrete;
    }

    Sandbox sandbox;
};

// The same file with no trace of section headers, as sstrip leaves it.
std::string without_section_headers(std::string elf64);

} // namespace gpurun
