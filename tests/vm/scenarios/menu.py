"""A real systemd user manager keeps the generated menu current, and removes it after the package."""
from pathlib import Path

from machine import CARD, ctl, run, wait_until
from scenario import Scenario, install

HOME = Path("/home/alice")
MENU = HOME / ".local/share/gpurun/menu"
ORIGINAL = Path("/usr/share/applications/org.example.Paint.desktop")
GENERATED = MENU / "applications" / ORIGINAL.name
ENTRY = "[Desktop Entry]\nType=Application\nName=Paint\nExec=printenv GPURUN_GPU\nDBusActivatable=true\n"


def home_listing():
    return set(HOME.rglob("*"))


class Scenarios(Scenario):
    def test_follows_applications_and_rules_and_leaves_with_the_package(self):
        run(f"rm -rf {HOME}/.cache")
        run(f"mkdir -p {HOME}/.config/gpurun/rules.d", "alice")
        found = home_listing()
        self.assertTrue(ctl("desktop enable")["watched"])
        self.assertIn(f"XDG_DATA_DIRS={MENU}:", run("systemctl --user show-environment", "alice"))

        ORIGINAL.parent.mkdir(exist_ok=True)
        ORIGINAL.write_text(ENTRY)
        self.addCleanup(ORIGINAL.unlink)
        wait_until(GENERATED.exists, "the new application has an entry")
        run("gpurunctl rule set printenv host", "alice")
        wait_until(lambda: not GENERATED.exists(), "the host is left to bus activation")
        run("gpurunctl rule set printenv discrete", "alice")
        wait_until(GENERATED.exists, "the entry is back")
        command = run(f"sed -n '0,/^Exec=/s/^Exec=//p' {GENERATED}")
        self.assertEqual(run(command, "alice").strip(), CARD)
        run(f"find {HOME}/.config/gpurun/rules.d -type f -delete")

        self.addCleanup(install)
        run("dpkg --remove gpurun gpurun-compat", timeout=600)
        wait_until(lambda: home_listing() == found, "the menu has removed itself", 120)
        wait_until(lambda: "gpurun-desktop" not in run("systemctl --user list-units --all", "alice"),
                   "its units are gone")
