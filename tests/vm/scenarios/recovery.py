"""Nothing leaves a card stuck on or a lease lost."""
import os
import signal
import time

from machine import (EXTERNAL, attribute, ctl, end, plug_external, run, start, suspend, unplug_external,
                     wait_for_sleep, wait_until)
from scenario import IGNORES_CARD, USES_CARD, Scenario, daemon_pid, finish, launch, leases, restart_daemon

# With a resume of one second, these fall before the request, in the wake, in the hold and after the first open.
MOMENTS = (0, 0.02, 0.025, 0.03, 0.04, 0.5, 1.5, 3)
OPENS_LATE = "gpurun -d sh -c 'sleep 2; exec 3<>/dev/nvidia0; exec cat'"


def kill_daemon():
    run("systemctl reset-failed gpurund")
    os.kill(daemon_pid(), signal.SIGKILL)


class Scenarios(Scenario):
    def test_program_killed_at_any_step(self):
        self.slow_resume(1000)
        for moment in MOMENTS:
            program = start(OPENS_LATE)
            time.sleep(moment)
            end(program)
            time.sleep(1.5)
            self.assert_nothing_left()

    def test_daemon_killed_at_any_step(self):
        self.slow_resume(1000)
        for moment in MOMENTS:
            run("systemctl reset-failed gpurund")
            daemon = daemon_pid()
            program = start(OPENS_LATE)
            time.sleep(moment)
            os.kill(daemon, signal.SIGKILL)
            time.sleep(5)
            self.assertEqual(attribute("power_state"), "D0", "the program runs, and has opened the card")
            if moment >= 0.5:
                self.assertEqual([lease["pid"] for lease in leases()], [program.pid])
            finish(program)
            self.assert_nothing_left()

    def test_daemon_killed_and_never_restarted(self):
        self.addCleanup(restart_daemon)
        launch(f"gpurun -d {IGNORES_CARD}")
        wait_until(lambda: attribute("power/control") == "on", "the card is held")
        os.kill(daemon_pid(), signal.SIGSTOP)
        run("systemctl stop --no-block gpurund")
        run("systemctl kill --signal=KILL --kill-whom=main gpurund")
        wait_for_sleep(5)

    def test_leases_survive_a_restart(self):
        forked = launch("gpurun -d sh -c 'exec 4<&0; (echo ready; cat <&4) &'")
        running = launch(f"gpurun -d {USES_CARD}")
        ends_meanwhile = launch(f"gpurun -d {USES_CARD}", "bob")
        before = leases()
        run("systemctl stop gpurund")
        finish(ends_meanwhile)
        restart_daemon()
        self.assertEqual(leases(), before[:2])
        finish(running)
        finish(forked)
        self.assert_nothing_left()

    def test_system_suspend(self):
        program = launch(f"gpurun -d {USES_CARD}")
        suspend()
        self.assertEqual([lease["pid"] for lease in leases()], [program.pid])
        finish(program)
        self.assert_nothing_left()

        launch(f"gpurun -d {IGNORES_CARD}")
        wait_until(lambda: attribute("power/control") == "on", "the card is held")
        suspend()
        wait_for_sleep(12)
        self.assertEqual(len(leases()), 1)

    def test_external_gpu_comes_and_goes(self):
        def served():
            return run("busctl tree --list org.gpurun.Manager1", "alice").count(f"/gpu/0000_{EXTERNAL[5:7]}_")

        self.addCleanup(unplug_external)
        built_in = launch(f"gpurun -d {USES_CARD}")
        plug_external()
        self.assertIn(EXTERNAL, [gpu["pci"] for gpu in ctl("list")["gpus"]])
        self.assertEqual(served(), 1)
        external = launch(f"gpurun --gpu {EXTERNAL} {IGNORES_CARD}")
        wait_until(lambda: attribute("power/control", EXTERNAL) == "on", "the external card is held")
        unplug_external()
        self.assertEqual(served(), 0)
        self.assertIn(built_in.pid, [lease["pid"] for lease in leases()])

        plug_external()
        wait_until(lambda: attribute("power/runtime_status", EXTERNAL) == "suspended", "it sleeps", 2)
        finish(external)
        finish(built_in)
        self.assert_nothing_left()
