#include "invocation/conda.h"

#include "base/files.h"

namespace gpurun {

std::string find_conda_environment(const Invocation& conda, const std::string& name) {
    if (name.contains('/'))
        return conda.locate(name);
    Strings roots = conda.path_list("MAMBA_ROOT_PREFIX");
    for (const std::string& program : {conda.value("CONDA_EXE"), conda.find_program(conda.argv[0])})
        if (program.starts_with('/'))
            roots.push_back(parent_path(parent_path(program)));
    for (const std::string_view usual : {".conda", "miniconda3", "miniforge3", "anaconda3", "micromamba"})
        roots.push_back(formatted("{}/{}", conda.value("HOME"), usual));

    Strings candidates;
    for (const std::string& directory : conda.path_list("CONDA_ENVS_PATH"))
        candidates.push_back(directory + "/" + name);
    for (const std::string& root : roots)
        candidates.push_back(name == "base" ? root : root + "/envs/" + name);
    for (const std::string& candidate : candidates)
        if (conda.view().is_directory(candidate + "/bin"))
            return candidate;
    return "";
}

} // namespace gpurun
