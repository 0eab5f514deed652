"""The guest as the scenarios see it. Times are on its virtual clock."""
import contextlib
import json
import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

CARD = "0000:01:00.0"
AUDIO = "0000:01:00.1"
BRIDGE = "0000:00:03.0"
INTEGRATED = "0000:00:02.0"
EXTERNAL = "0000:02:00.0"
DRIVER_DELAY = 0.2  # The stand-in drivers' autosuspend delay.

PCI = Path("/sys/bus/pci/devices")

notes = []  # Figures to print beside the scenario's verdict.
started = []
_scenario_start = 0.0


def log_in(user):
    """Opens a login session, with the user's own service manager, that lasts as long as the guest."""
    session = Path(f"/run/session-of-{user}")
    if session.exists():
        return
    shell = subprocess.Popen(["runuser", "-l", user, "-c", "cat /proc/self/cgroup; exec sleep infinity"],
                             stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
    session.write_text("/sys/fs/cgroup" + shell.stdout.readline().removeprefix("0::"))


def as_user(command, user):
    """The command with the identity and, as after a login, the cgroup of `user`; its pid stays the same."""
    if user == "root":
        return ["sh", "-c", f"exec {command}"]
    return ["sh", "/tests/programs/as-user", user, "sh", "-c", f"exec {command}"]


def attempt(command, user="root", timeout=120):
    return subprocess.run(as_user(command, user), stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          timeout=timeout)


def run(command, user="root", timeout=120):
    done = attempt(command, user, timeout)
    assert done.returncode == 0, f"{command}: status {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout


def start(command, user="alice"):
    process = subprocess.Popen(as_user(command, user), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                               text=True, bufsize=1, start_new_session=True)
    started.append(process)
    return process


def read_line(process):
    assert select.select([process.stdout], [], [], 60)[0], f"{process.args[-1]} printed nothing"
    return process.stdout.readline().strip()


def end(process):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    process.stdin.close()
    process.stdout.close()


def ctl(command, user="alice"):
    return json.loads(run(f"gpurunctl {command} --json", user))


def wait_until(condition, what, timeout=30):
    """Returns how long it took."""
    begin = time.monotonic()
    while not condition():
        waited = time.monotonic() - begin
        assert waited < timeout, f"after {timeout} s, still waiting until {what}"
        time.sleep(0.01 if waited < 2 else 0.1)
    return time.monotonic() - begin


def attribute(name, device=CARD):
    return (PCI / device / name).read_text().strip()


def set_attribute(name, value, device=CARD):
    (PCI / device / name).write_text(value)


def asleep():
    return attribute("power_state") == "D3cold"


def wait_for_sleep(timeout=30):
    return wait_until(asleep, "the card is in D3cold", timeout)


def loaded(module):
    return Path("/sys/module", module).exists()


def set_resume_time(milliseconds):
    Path("/sys/module/nvidia/parameters/resume_ms").write_text(str(milliseconds))


@contextlib.contextmanager
def recorded_wakes():
    """Gives a list that, afterwards, holds the kernel's trace lines for each resume of the card or bridge."""
    # An instance of our own, to share nothing with the daemon.
    trace = Path("/sys/kernel/tracing/instances/scenario")
    trace.mkdir(exist_ok=True)
    event = trace / "events/rpm/rpm_resume"
    wait_for_sleep()
    time.sleep(1)
    (trace / "trace").write_text("")
    (event / "filter").write_text(f'name == "{CARD}" || name == "{BRIDGE}"')
    (event / "enable").write_text("1")
    wakes = []
    try:
        yield wakes
        time.sleep(1)
    finally:
        (event / "enable").write_text("0")
        wakes += [line for line in (trace / "trace").read_text().splitlines() if "rpm_resume:" in line]


def qemu(command, **arguments):
    print("qmp", json.dumps({"execute": command, "arguments": arguments, "id": 0}))
    reply = json.loads(sys.stdin.readline())
    assert "return" in reply, reply


def plug_external():
    # Any device will do: the board module makes it a GPU. QEMU cannot plug its displays in twice.
    qemu("device_add", driver="virtio-rng-pci", bus="external", id="egpu")
    wait_until((PCI / EXTERNAL / "drm").exists, "the external GPU has a driver")
    run("udevadm settle")


def unplug_external():
    if (PCI / EXTERNAL).exists():
        qemu("device_del", id="egpu")
        wait_until(lambda: not (PCI / EXTERNAL).exists(), "the external GPU is gone")
        time.sleep(3)  # QEMU keeps the device until the kernel has also turned the slot's light off.
        run("udevadm settle")


def suspend():
    """Suspends to RAM through logind; the host wakes the guest at once."""
    count = Path("/sys/power/suspend_stats/success")
    before = count.read_text()
    run("systemctl suspend")
    wait_until(lambda: count.read_text() != before, "the system has resumed")
    wait_until(lambda: "No jobs" in run("systemctl list-jobs"), "the suspend job has ended")


def begin_journal():
    global _scenario_start
    _scenario_start = time.time()


def journal():
    lines = attempt(f"journalctl -q -o short-monotonic --since @{_scenario_start:.3f}").stdout.splitlines()
    return "\n".join(lines[-25:])
