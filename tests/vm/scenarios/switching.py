"""A card without runtime D3, with `switch_off = true`."""
import time
from pathlib import Path

from machine import CARD, PCI, attempt, ctl, journal, loaded, notes, run, suspend, wait_for_sleep, wait_until
from scenario import CONFIG, IGNORES_CARD, USES_CARD, Scenario, configure, finish, launch, restart_daemon

BBSWITCH = Path("/proc/acpi/bbswitch")
OPTIONS = Path("/etc/modprobe.d/scenario.conf")
OLD_CARD = "options nvidia runtime_d3=0\n"
MODULES = ("nvidia", "nvidia_drm", "nvidia_uvm")


def reload_driver(options):
    OPTIONS.write_text(options)
    run("modprobe --remove bbswitch nvidia_uvm nvidia_drm nvidia")
    run("modprobe nvidia_drm")
    run("udevadm settle")


def is_off():
    return not any(map(loaded, MODULES)) and BBSWITCH.exists() and "OFF" in BBSWITCH.read_text()


def is_on():
    return all(map(loaded, MODULES)) and "ON" in BBSWITCH.read_text() and (PCI / CARD / "driver").exists()


def wait_until_off(timeout=30):
    taken = wait_until(is_off, "the card is off", timeout)
    time.sleep(1)
    return taken


class Scenarios(Scenario):
    def setUp(self):
        super().setUp()
        reload_driver(OLD_CARD)
        self.addCleanup(self.restore)
        configure("[power]\nswitch_off = true\n")
        wait_until_off()

    def restore(self):
        self.end_programs()
        OPTIONS.write_text(OLD_CARD)
        configure("")
        CONFIG.unlink()
        wait_until(lambda: not Path("/run/gpurun/switching").exists(), "the daemon has given the card back")
        self.assertTrue(loaded("nvidia"))
        reload_driver("")

    def test_on_for_the_first_lease_and_off_after_the_last(self):
        run("gpurun -i true", "alice")
        ctl("status")
        self.assertTrue(is_off())
        first = launch("gpurun -d sh -c 'exec 3<>/dev/nvidia0 4<>/dev/nvidia-uvm; echo ready; exec cat'")
        second = launch(f"gpurun -d {IGNORES_CARD}", "bob")
        finish(first)
        restart_daemon()
        time.sleep(30)
        self.assertTrue(is_on())
        finish(second)
        notes.append(f"off {wait_until_off():.1f} s after the last lease")

    def test_launch_at_any_moment_of_switching_off(self):
        for pause in 4.9, 4.97, 5, 5.05, 5.15, 5.3, 5.5, 6:
            finish(launch(f"gpurun -d {USES_CARD}"))
            time.sleep(pause)
        wait_until_off()

    def test_job_leaves_no_helper_in_the_way(self):
        configure('[power]\nswitch_off = true\n[jobs]\nwarm = "always"\nwarm_time = "1h"\n')
        job = launch(f"gpurun --gpus 1 {IGNORES_CARD}")
        time.sleep(30)
        self.assertTrue(is_on())
        finish(job)
        wait_until_off()

    def test_refuses_while_the_card_is_held(self):
        run("gpurun -d true", "alice")
        holder = launch("sh -c 'exec 3<>/dev/nvidia-uvm; echo ready; exec cat'", "bob")
        time.sleep(30)
        self.assertTrue(is_on())
        self.assertIn(f"stays on: it is held by cat ({holder.pid})", journal())
        finish(holder)
        wait_until_off(70)

    def test_failed_unload_is_rolled_back(self):

        run("gpurun -d true", "alice")
        holder = launch("python3 /tests/programs/hold_unseen.py /dev/nvidiactl")
        wait_until(lambda: "could not unload nvidia:" in journal(), "the failure is logged")
        self.assertTrue(is_on())
        finish(holder)
        finish(launch(f"gpurun -d {USES_CARD}"))
        wait_until_off()

    def test_failed_load_is_rolled_back_and_reported(self):
        OPTIONS.write_text("options nvidia refuse_probe=1\n")
        refused = attempt("gpurun -d echo ran", "alice")
        self.assertEqual((refused.returncode, refused.stdout), (125, ""))
        self.assertIn("could not bind the driver", refused.stderr)
        self.assertTrue(is_off())

    def test_bbswitch_that_ignores_the_request_is_noticed(self):
        run("gpurun -d true", "alice")
        Path("/sys/module/bbswitch/parameters/stuck").write_text("1")
        wait_until(lambda: "bbswitch did not obey" in journal(), "the failure is logged")
        self.assertTrue(is_on())

    def test_card_that_returns_after_suspend_is_switched_off_again(self):
        suspend()
        wait_until_off()
        self.assertIn("switch the power off", journal().rpartition("PM: suspend exit")[2])

    def test_without_bbswitch_the_bridge_cuts_the_power(self):
        program = launch(f"gpurun -d {USES_CARD}")
        OPTIONS.write_text(OLD_CARD + "install bbswitch /bin/false\n")
        run("rmmod bbswitch")
        finish(program)
        wait_for_sleep()
        self.assertFalse(loaded("nvidia"))
        finish(launch(f"gpurun -d {USES_CARD}"))

    def test_stopping_the_helper_gives_the_card_back(self):
        self.addCleanup(run, "systemctl start gpurun-switch.socket")
        run("systemctl stop gpurun-switch.socket")
        self.assertTrue(is_on())
