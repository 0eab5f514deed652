#pragma once

#include "python/search_path.h"
#include "python/source.h"

#include <deque>

namespace gpurun {

// A Python interpreter's command line.
struct PythonCommand {
    enum class Form { interactive, script, module, code };

    Form form = Form::interactive;
    size_t target = 0; // The index in argv of the script, the module's name or the code.
    std::string text;  // That word, less any -m or -c in front of it.
    PythonSearchPath::Options options;
};

PythonCommand parse_python_command(const Strings& argv);

// What a Python program imports.
struct PythonUse {
    std::set<std::string> modules; // Dotted names from installed packages, and of the names taken from them.
    Strings gpu_builds;            // Frameworks such as torch, of which a build for the GPU is installed.
    Strings native_modules;
    Strings problems;
};

class PythonProgram {
public:
    // `python.argv[0]` is the located interpreter.
    PythonProgram(const Invocation& python, PythonCommand command);

    // The file that runs as __main__. Empty for -c, and for a module that is missing or in the standard
    // library.
    const std::string& main_file() const { return main_file_; }

    // Follows imports up to a fixed amount of source. In the program's own code every import counts;
    // in a library, only those that are executed whenever it is loaded.
    PythonUse read_imports();

private:
    using Module = PythonSearchPath::Module;
    struct Pending {
        Module module;
        bool own = false;
    };

    void read_main(std::string_view text);
    void read_module(const Pending& pending);
    void follow(const PythonImport& import, const Pending& importer);
    void follow_absolute(const PythonImport& import);
    void enqueue(const Module& module, bool own);
    std::string read_source(const std::string& path);

    Invocation python_;
    PythonCommand command_;
    PythonSearchPath search_path_;
    std::string main_file_;
    std::set<std::string> own_packages_;
    std::set<std::string> seen_;
    std::deque<Pending> own_queue_;
    std::deque<Pending> library_queue_;
    size_t bytes_read_ = 0;
    PythonUse use_;
};

} // namespace gpurun
