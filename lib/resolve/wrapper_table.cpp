#include "resolve/wrappers.h"

#include <algorithm>

namespace gpurun {
namespace {

// A name that ends in * stands for all that start so.
constexpr Wrapper wrappers[] = {
    // Scheduling, limits and sessions.
    {"nohup setsid chronic unbuffer eatmydata fakeroot catchsegv linux32 linux64 busybox nocache"},
    {"nice", "-n --adjustment"},
    {"ionice", "-c -n --class --classdata"},
    {"chrt", "-T -P -D --sched-runtime --sched-period --sched-deadline", 1},
    {"taskset", "", 1},
    {"setarch", "", 1},
    {"numactl", "-C -N -m -i -p --physcpubind --cpunodebind --membind --interleave --preferred"},
    {"timeout", "-s -k --signal --kill-after", 1},
    {"time", "-f -o --format --output"},
    {"stdbuf", "-i -o -e --input --output --error"},
    {"prlimit choom", "-n --adjust"},
    {"flock", "-w -E --timeout --conflict-exit-code", 1},
    {"sudo doas pkexec", "-u -g -C -D -p -r -t -T --user --group --chdir --prompt"},
    {"systemd-run",
     "-u -p -E --unit --property --setenv --slice --description --working-directory --uid --gid"},
    {"systemd-inhibit systemd-cat", "-t -p --what --who --why --mode --identifier --priority"},
    {"gnome-session-inhibit kde-inhibit", "--app-id --reason --inhibit"},
    {"dbus-run-session dbus-launch", "--config-file --dbus-daemon"},
    {"xvfb-run", "-n -s -e -f -p -w --server-num --server-args --error-file --auth-file --wait"},
    {"padsp aoss pasuspender pw-jack apulse torsocks proxychains proxychains4 rlwrap", "-f -p -s"},
    {"firejail"},
    {.names = "bwrap", .separator = "--", .sandbox = true},
    {"ld.so ld-linux*", "--library-path --preload --argv0 --audit"},
    {"box64 box86 FEXInterpreter nixGL* steam-run"},

    // Debuggers and profilers.
    {.names = "gdb", .separator = "--args"},
    {"strace ltrace", "-e -o -s -u -E -P"},
    {"valgrind heaptrack", "-o"},
    {.names = "perf", .valued_options = "-e -o -F -r -C --call-graph", .verb = "record stat"},
    {.names = "apitrace", .valued_options = "-a -o --api --output", .verb = "trace"},
    {.names = "nsys", .valued_options = "-o -t -s -f -d -y -w --output --trace", .verb = "profile launch"},
    {"ncu nvprof compute-sanitizer", "-o -k -c -s --set --tool --section --metrics --export --log-file"},
    {"mpirun mpiexec mpirun.* mpiexec.* orterun prterun",
     "-n -np -N -c -x -H -f -ppn --np --host -host --hostfile -hostfile --map-by --bind-to --rank-by -wdir"},

    // Games.
    {.names = "gamemoderun mangohud obs-gamecapture obs-vkcapture obs-glcapture vkbasalt game-performance",
     .signal = "game-tool"},
    {.names = "strangle", .valued_options = "-v -s -f", .operands = 1, .signal = "game-tool"},
    {.names = "gamescope", .separator = "--", .signal = "game-tool"},
    {.names = "reaper", .verb = "SteamLaunch", .separator = "--"},
    {.names = "steam-launch-wrapper steam-runtime-launch-options", .separator = "--"},
    {.names = "_v2-entry-point scout-on-soldier-entry-point* pressure-vessel-wrap pressure-vessel-unruntime "
              "run-in-sniper run-in-soldier",
     .separator = "--",
     .sandbox = true},

    // Choosing a GPU.
    {"gpurun", "--gpu --gpus --mem --ranks --timeout"},
    {.names = "prime-run primusrun pvkrun nvidia-offload", .signal = "wrapper-offloads"},
    {.names = "optirun",
     .valued_options = "-b -c -C -d -l -s --bridge --config --display --ldpath --socket",
     .signal = "wrapper-offloads"},
    {.names = "switcherooctl", .valued_options = "-g --gpu", .verb = "launch"},
    {"vglrun", "-c -d"},
};

} // namespace

const Wrapper* find_wrapper(std::string_view name) {
    const auto* const found =
        std::ranges::find_if(wrappers, [&](const Wrapper& row) { return is_listed(row.names, name); });
    return found == std::end(wrappers) ? nullptr : found;
}

} // namespace gpurun
