#include "tests/support/sandbox.h"

#include "base/files.h"

#include <sys/mman.h>

#include <csignal>
#include <filesystem>
#include <thread>

namespace gpurun {

bool eventually(const std::function<bool()>& condition, std::chrono::seconds limit) {
    const auto deadline = Clock::now() + limit;
    while (!condition()) {
        if (Clock::now() > deadline)
            return false;
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    return true;
}

Background::Background(Spawn request) : log_(memfd_create("output", MFD_CLOEXEC)) {
    request.output = request.output >= 0 ? request.output : log_.get();
    request.error = request.error >= 0 ? request.error : log_.get();
    request.new_session = true;
    pid_ = must(spawn(request));
}

Background::Background(Background&& other) noexcept
    : pid_(std::exchange(other.pid_, 0)), log_(std::move(other.log_)), status_(other.status_) {}

Background::~Background() {
    if (pid_ == 0)
        return;
    kill(-pid_, SIGKILL);
    wait();
}

std::string Background::output() const {
    return must(read_file(formatted("/proc/self/fd/{}", log_.get())));
}

int Background::wait() {
    if (!status_)
        status_ = wait_for_exit(pid_);
    return *status_;
}

Sandbox::Sandbox() : root_("/tmp/gpurun-test-XXXXXX") {
    if (mkdtemp(root_.data()) == nullptr)
        throw std::runtime_error("cannot make a directory under /tmp");
    must(make_directories(path("home")));
    environment.set("HOME", path("home"));
    environment.set("PATH", formatted("{}:{}:/usr/bin:/bin:/usr/sbin:/sbin", path("bin"), build_path("bin")));
    environment.set("GPURUN_SYSTEM_CONFIG_DIR", path("etc"));
    environment.set("GPURUN_RUNTIME_DIR", path("run"));
    environment.set("DBUS_SYSTEM_BUS_ADDRESS", "unix:path=" + path("bus"));
    // umockdev is preloaded before the sanitizer's own library.
    environment.set("ASAN_OPTIONS", "verify_asan_link_order=0");
}

Sandbox::~Sandbox() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
}

std::string Sandbox::path(const std::string& relative) const {
    return relative.empty() ? root_ : root_ + "/" + relative;
}

std::string Sandbox::write(const std::string& relative, std::string_view content, mode_t mode) const {
    std::string file = path(relative);
    must(make_directories(parent_path(file), 0755));
    must(replace_file(file, content, mode));
    return file;
}

std::string Sandbox::link(const std::string& relative, const std::string& target) const {
    std::string file = path(relative);
    must(make_directories(parent_path(file), 0755));
    std::filesystem::create_symlink(target, file);
    return file;
}

std::string Sandbox::compile(const std::string& relative, std::string_view source,
                             const Strings& flags) const {
    must(make_directories(parent_path(path(relative)), 0755));
    Strings argv{"cc", "-w", "-o", path(relative), write(".source/main.c", source)};
    argv.insert(argv.end(), flags.begin(), flags.end());
    if (const Captured compiler = run(argv); compiler.status != 0)
        throw std::runtime_error(compiler.error);
    return path(relative);
}

Spawn Sandbox::command(const Strings& argv) const {
    // env searches the sandbox's PATH, and then becomes the command.
    Spawn request{.argv = {"/usr/bin/env", "--"}, .environment = environment, .directory = root_};
    request.argv.insert(request.argv.end(), argv.begin(), argv.end());
    return request;
}

Captured Sandbox::run(const Strings& argv) const {
    return must(capture(command(argv), std::chrono::minutes(5)));
}

Json Sandbox::run_json(const Strings& argv) const {
    const Captured captured = run(argv);
    auto document = parse_json(captured.output);
    if (!document)
        throw std::runtime_error(
            formatted("{} printed no JSON: {}{}", shell_join(argv), captured.output, captured.error));
    return std::move(*document);
}

} // namespace gpurun
