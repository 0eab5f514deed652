"""A discrete launch wakes the card early, and lets it sleep as soon as it can."""
import time
from pathlib import Path

from machine import asleep, attribute, loaded, notes, read_line, run, start, wait_for_sleep, wait_until
from scenario import IGNORES_CARD, USES_CARD, Scenario, finish, launch, leases


class Scenarios(Scenario):
    def note_sleep(self):
        notes.append(f"in D3cold {self.assert_sleeps_promptly():.2f} s after the driver's own delay")

    def test_card_sleeps_after_the_program(self):
        wait_for_sleep()
        program = launch(f"gpurun -d {USES_CARD}")
        time.sleep(15)
        self.assertEqual(attribute("power_state"), "D0")
        self.assertEqual([lease["pid"] for lease in leases()], [program.pid])
        finish(program)
        self.note_sleep()
        self.assert_nothing_left()

    def test_card_sleeps_after_a_program_that_never_opened_it(self):
        wait_for_sleep()
        program = launch(f"gpurun -d {IGNORES_CARD}")
        time.sleep(2)
        self.assertEqual(attribute("power_state"), "D0")
        finish(program)
        self.note_sleep()

    def test_card_is_held_no_longer_than_the_grace_time(self):
        launch(f"gpurun -d {IGNORES_CARD}")
        time.sleep(10)
        self.assert_sleeps_promptly()
        self.assertEqual(len(leases()), 1)

    def test_lease_outlasts_a_launcher_that_forks_and_exits(self):
        launcher = start("gpurun -d sh -c 'exec 4<&0; (sleep 3; exec 3<>/dev/nvidia0; echo ready; cat <&4) &'")
        launcher.wait(30)
        time.sleep(2)
        self.assertEqual(attribute("power_state"), "D0")
        self.assertEqual(read_line(launcher), "ready")
        time.sleep(15)
        self.assertEqual(len(leases()), 1)
        launcher.stdin.close()
        self.note_sleep()
        self.assert_nothing_left()

    def test_card_sleeps_under_a_program_that_has_closed_it(self):
        self.check_sleeps_after("exec 3>&-")

    def test_card_sleeps_under_a_program_that_is_idle(self):
        self.check_sleeps_after("echo idle >&3")

    def check_sleeps_after(self, letting_go):
        program = launch(f"gpurun -d sh -c 'exec 3<>/dev/nvidia0; echo ready; read _; {letting_go}; exec cat'")
        time.sleep(1)
        self.assertFalse(asleep())
        program.stdin.write("\n")
        self.note_sleep()
        self.assertIsNone(program.poll())
        self.assertEqual(len(leases()), 1)

    def test_wake_overlaps_the_programs_start(self):
        self.slow_resume(1000)
        plain = self.time_to_first_open("env __NV_PRIME_RENDER_OFFLOAD=1 __GLX_VENDOR_LIBRARY_NAME=nvidia")
        ours = self.time_to_first_open("gpurun -d")
        notes.append(f"first open after {ours:.2f} s, and {plain:.2f} s under a plain wrapper: {plain / ours:.2f}x")
        self.assertGreaterEqual(plain / ours, 1.7)

    def time_to_first_open(self, wrapper):
        wait_for_sleep()
        time.sleep(1)
        shell = launch(f"sh -c 'echo ready; read _; exec {wrapper} sh -c \"sleep 1; exec 3<>/dev/nvidia0; echo\"'")
        begin = time.monotonic()
        shell.stdin.write("\n")
        read_line(shell)
        taken = time.monotonic() - begin
        self.assertEqual(shell.wait(30), 0)
        return taken

    def test_missing_nodes_are_made_before_the_program_starts(self):
        self.addCleanup(run, "nvidia-modprobe -c 0")
        for node in Path("/dev").glob("nvidia*"):
            node.unlink()
        finish(launch(f"gpurun -d {USES_CARD}"))

    def test_missing_driver_is_loaded_before_the_program_starts(self):
        self.addCleanup(run, "modprobe nvidia_drm")
        run("modprobe --remove nvidia_uvm nvidia_drm nvidia")
        run("udevadm settle")
        finish(launch(f"gpurun -d {USES_CARD}"))
        self.assertTrue(loaded("nvidia_uvm"))
        wait_until(asleep, "the card sleeps under the new driver")
