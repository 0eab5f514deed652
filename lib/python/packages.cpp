#include "python/packages.h"

#include <algorithm>

namespace gpurun {
namespace {

struct GpuBuild {
    std::string_view package;
    std::string_view files;         // Patterns under site-packages, of which one match is proof.
    std::string_view settings_file; // Where the package records how it was built,
    std::string_view settings;      // and patterns for a line there that is proof, with its spaces removed.
};

constexpr GpuBuild gpu_builds[] = {
    {"torch", "torch/lib/lib*_cuda.so* torch/lib/lib*_hip.so* torch-*+cu*-info torch-*+rocm*-info",
     "torch/version.py", "cuda=?[0-9]* cuda:*=?[0-9]* hip=?[0-9]* hip:*=?[0-9]*"},
    {"jax",
     "jax_cuda* jax_rocm* jax_plugins/xla_cuda* jax_plugins/xla_rocm* jaxlib-*+cuda*-info jaxlib/cuda/*.so"},
    {"tensorflow", "tensorflow_gpu-*-info tensorflow_rocm-*-info", "tensorflow/python/platform/build_info.py",
     "*is_cuda_build?[,:]True* *is_rocm_build?[,:]True* is_cuda_build=True"},
    {"onnxruntime", "onnxruntime/capi/libonnxruntime_providers_cuda.so onnxruntime_gpu-*-info"},
    {"paddle", "paddlepaddle_gpu-*-info"},
    {"mxnet", "mxnet_cu*-info"},
    {"llama_cpp", "llama_cpp/lib/libggml-cuda.so llama_cpp/lib/libggml-hip.so"},
};

constexpr std::pair<std::string_view, std::string_view> lazy_importers[] = {
    {"accelerate diffusers lightning peft pytorch_lightning sentence_transformers torchaudio torchvision "
     "transformers ultralytics",
     "torch"},
    {"flax haiku optax", "jax"},
    {"keras tf_keras", "tensorflow"},
};

constexpr std::string_view general_packages =
    "Crypto* IPython OpenGL PIL PyQt* PySide* _cffi_backend aiohttp apt apt_pkg attr attrs babel boto* bs4 "
    "cairo certifi cffi "
    "chardet charset_normalizer click cryptography cuda cupy cv2 dask dateutil dbus django docutils fastapi "
    "flask gi google grpc h5py httpx huggingface_hub idna imageio importlib_metadata jinja2 joblib lxml "
    "markupsafe "
    "matplotlib mpl_toolkits networkx numba numpy packaging pandas pip pkg_resources plotly psutil pyarrow "
    "pydantic pygame pyglet pygments pyopencl pyparsing pyqtgraph pytest pytz qtpy requests rich scipy "
    "seaborn "
    "sentry_sdk setuptools six skimage sklearn sphinx sqlalchemy sympy tornado tqdm twisted "
    "typing_extensions "
    "urllib3 vtk vtkmodules wx xarray yaml zmq";

const GpuBuild* find_gpu_build(std::string_view package) {
    const auto* const found = std::ranges::find(gpu_builds, package, &GpuBuild::package);
    return found == std::end(gpu_builds) ? nullptr : found;
}

} // namespace

bool has_gpu_builds(std::string_view package) {
    return find_gpu_build(package) != nullptr;
}

bool is_gpu_build(const Invocation& python, const std::string& root, std::string_view package) {
    const GpuBuild& build = *find_gpu_build(package);
    for (const std::string_view pattern : split(build.files, " "))
        if (!python.glob(formatted("{}/{}", escape_glob(root), pattern)).empty())
            return true;
    if (build.settings_file.empty())
        return false;
    constexpr size_t longest_settings = 16384;
    std::string settings =
        read_start(python.view(), formatted("{}/{}", root, build.settings_file), longest_settings)
            .value_or("");
    std::erase(settings, ' ');
    for (const std::string_view line : split(settings, "\r\n"))
        for (const std::string_view pattern : split(build.settings, " "))
            if (!line.starts_with('#') && matches_glob(std::string(pattern), std::string(line)))
                return true;
    return false;
}

Strings hidden_frameworks(std::string_view package) {
    Strings frameworks;
    for (const auto& [importers, framework] : lazy_importers)
        if (is_listed(importers, package))
            frameworks.emplace_back(framework);
    return frameworks;
}

bool is_general_package(std::string_view package) {
    return is_listed(general_packages, package);
}

} // namespace gpurun
