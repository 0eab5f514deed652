#pragma once

#include "invocation/invocation.h"

namespace gpurun {

// Where one Python interpreter finds modules. The standard library is left out: it uses no GPU.
class PythonSearchPath {
public:
    struct Module {
        std::string file; // Source or a native extension. Empty for a package without __init__.py.
        std::string package_directory;
        std::string root;   // The entry of the search path that holds it.
        bool local = false; // Beside the script, on PYTHONPATH or installed as editable.

        explicit operator bool() const { return !root.empty(); }
    };

    struct Options {
        bool environment = true; // Not under -E or -I.
        bool user_site = true;   // Not under -s or -I.
    };

    // `python.argv[0]` is the interpreter by the path that it was started with, which is what selects a venv.
    PythonSearchPath(const Invocation& python, Options options);

    void add_local(const std::string& directory);
    // The top-level module or package.
    Module find(const std::string& name);
    Module find_in(const Module& package, const std::string& name);
    // Each package on the way to a dotted name, then the module; shorter if the rest does not exist.
    std::vector<Module> walk(std::string_view dotted_name);
    // The module that a console script of this name starts, by the packages' entry_points.txt.
    std::string entry_point(std::string_view distribution, std::string_view script);

private:
    struct Root {
        std::string directory;
        bool local = false;
    };
    void add_site(const std::string& directory);
    void add_prefix(const Invocation& python, const std::string& prefix, const std::string& version);
    const Strings& listing(const std::string& directory);

    View& view_;
    std::vector<Root> roots_;
    std::map<std::string, Strings> listings_;
};

} // namespace gpurun
