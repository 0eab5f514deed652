"""What an unprivileged user cannot do. bob makes the requests, and alice must not notice."""
import json
import socket
import time
from pathlib import Path

from machine import CARD, attempt, ctl, end, notes, read_line, run, start, wait_until
from scenario import MANAGER, SOCKET, USES_CARD, Scenario, daemon_pid, finish, launch, leases


def descriptors(pid):
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))


class Scenarios(Scenario):
    def assert_denied(self, command):
        done = attempt(command, "bob")
        self.assertNotEqual(done.returncode, 0, command)
        self.assertRegex(done.stderr, "(?i)denied|authentication|authori[sz]|another user|not permitted|root")

    def test_cannot_end_anothers_lease(self):
        launch(f"gpurun -d {USES_CARD}")
        release = f"busctl call {MANAGER} ReleaseLease t {leases()[0]['id']}"
        self.assert_denied(release)
        self.assertEqual(len(leases()), 1)
        run(release, "alice")
        self.assertEqual(leases(), [])

    def test_cannot_cancel_anothers_job(self):
        job = launch(f"gpurun --gpus 1 {USES_CARD}")
        cancel = f"gpurunctl cancel {ctl('jobs')['jobs'][0]['id']}"
        self.assert_denied(cancel)
        time.sleep(2)
        self.assertIsNone(job.poll())
        run(cancel, "alice")
        job.wait(30)

    def test_cannot_read_anothers_command_line(self):
        program = Path("/home/alice/secret-name")
        program.write_text("#!/bin/sh\nexec 3<>/dev/nvidia0; echo ready; read _\n")
        program.chmod(0o755)
        self.addCleanup(program.unlink)
        # As on a shared machine; otherwise ps would tell.
        run("mount -o remount,hidepid=2 /proc")
        self.addCleanup(run, "mount -o remount,hidepid=0 /proc")
        launch(f"gpurun -d {program} secret-argument")
        launch(f"gpurun --gpus 1 {program} secret-argument")

        queries = [f"gpurunctl {name} --json" for name in ("status", "why", "jobs")]
        for query in *queries, f"busctl call {MANAGER} ListLeases":
            self.assertIn("secret-name", run(query, "alice"), query)
            self.assertNotIn("secret", run(query, "bob"), query)
        self.assertNotIn("secret", attempt("grep -rsh -D skip secret /run/gpurun /run/lock", "bob").stdout)

    def test_inspection_has_only_the_callers_rights(self):
        private = Path("/home/alice/private")
        private.mkdir(mode=0o700)
        self.addCleanup(run, f"rm -r {private}")
        run(f"cp /usr/bin/true {private}/program")
        run(f"chown alice {private}")
        inspect = f"busctl call {MANAGER} Inspect assas 1 {private}/program / 0"
        run(inspect, "alice")
        self.assertNotEqual(attempt(inspect, "bob").returncode, 0)

    def test_cannot_change_system_policy(self):
        reload = f"busctl call {MANAGER} Reload"
        for command in reload, "gpurunctl rule set --system ls discrete":
            self.assert_denied(command)
        self.assertEqual(run("find /run/gpurun -mindepth 1 -prune -writable", "bob").split(), [SOCKET])

        # polkit is really asked.
        rule = Path("/etc/polkit-1/rules.d/scenario.rules")
        self.addCleanup(rule.unlink)
        rule.write_text('polkit.addRule(function (action, subject) {'
                        ' if (action.id == "org.gpurun.reload" && subject.user == "alice") return "yes"; });')
        time.sleep(2)
        run(reload, "alice")
        self.assert_denied(reload)

    def test_cannot_exhaust_the_daemon(self):
        daemon = daemon_pid()
        before = descriptors(daemon)
        greedy = start(f"prlimit --nofile=8192 python3 /tests/programs/ask_for_too_much.py {SOCKET} {CARD}", "bob")
        granted = [int(read_line(greedy)), int(read_line(greedy))]
        notes.append("refused after {} leases and {} more connections".format(*granted))
        self.assertLessEqual(max(granted), 4096)

        program = launch(f"gpurun -d {USES_CARD}")
        self.assertIn(f" 1000 {program.pid} ", run(f"busctl call {MANAGER} ListLeases", "alice"))
        ctl("status")
        finish(program)
        end(greedy)
        wait_until(lambda: descriptors(daemon) <= before, "the daemon has closed what it opened")
        self.assert_nothing_left()
        self.assertEqual(daemon_pid(), daemon)

    def test_malformed_requests_are_refused(self):
        daemon = daemon_pid()
        for request in (b"x", b"[]", b"[" * 100000, b'{"call": 1}', b'{"call": "lease"}', b'{"call": "reserve"}',
                        b'{"call": "lease", "gpu": "../0000:01:00.0"}', b'{"call": "isolate", "gpus": [1]}'):
            with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as connection:
                connection.connect(SOCKET)
                connection.send(request)
                answer = connection.recv(4096)
                self.assertTrue(not answer or "error" in json.loads(answer), answer)
        self.assertEqual((leases(), daemon_pid()), ([], daemon))
