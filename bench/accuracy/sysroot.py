"""Unpacks Debian packages and their dependencies into a sysroot, installing and running none of them."""
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BASE_SYSTEM = {"bash", "dash", "coreutils", "libc-bin"}
# Left out to keep the download small: bulky data, development files, documentation and media.
LARGEST_DATA_KIB = 40_000
SKIPPED_SECTIONS = {"libdevel", "devel", "fonts", "doc"}
SKIPPED_SHARES = "doc man info locale help icons fonts sounds themes".split()
MEDIA = "png jpg jpeg svg svgz tga dds ogg opus wav mp3 flac sf2 sf3 otf ttf pk3 mo qm pdf a".split()
MERGED = "bin sbin lib lib64".split()
# Links that maintainer scripts would make: directory, glob of targets, name.
ALTERNATIVES = [
    ("usr/lib/*-linux-*", "*/libblas.so.3", "libblas.so.3"),
    ("usr/lib/*-linux-*", "*/liblapack.so.3", "liblapack.so.3"),
    ("usr/lib/*-linux-*", "*/libopenblas.so.0", "libopenblas.so.0"),
    ("usr/bin", "?awk", "awk"),
    ("usr/bin", "love-[0-9]*", "love"),
    ("usr/bin", "../lib/freecad/bin/freecad-python3", "freecad"),
    ("usr/bin", "../lib/jvm/java-*/bin/java", "java"),
]


def output_of(*argv: str | Path, cwd: str | None = None) -> str:
    return subprocess.run(argv, check=True, text=True, capture_output=True, cwd=cwd,
                          env={**os.environ, "LC_ALL": "C"}).stdout


class Packages:
    """Unpacked packages, kept in `cache` and hard-linked into each sysroot."""

    def __init__(self, cache: Path) -> None:
        self.cache = cache
        cache.mkdir(parents=True, exist_ok=True)

    def apt(self, tool: str, *arguments: str, cwd: str | None = None) -> str:
        return output_of(tool, "-o", "Dir::State::status=/dev/null", "-o", "APT::Install-Recommends=false",
                         "-o", f"Dir::Cache::pkgcache={self.cache}/apt.bin", *arguments, cwd=cwd)

    def closure(self, names: list[str]) -> set[str]:
        """What apt would install on an empty system. A set that conflicts is split."""
        try:
            return set(re.findall(r"^Inst (\S+)", self.apt("apt-get", "-s", "install", *names), re.M))
        except subprocess.CalledProcessError:
            if len(names) == 1:
                raise
            return self.closure(names[:len(names) // 2]) | self.closure(names[len(names) // 2:])

    def trees(self, wanted: set[str]) -> dict[str, Path]:
        """Where each package that `wanted` needs is unpacked, downloading those that are not yet."""
        trees = {}
        names = self.closure(sorted(wanted | BASE_SYSTEM))
        for stanza in self.apt("apt-cache", "show", "--no-all-versions", *names).strip().split("\n\n"):
            fields = dict(re.findall(r"^([\w-]+): (.*)", stanza, re.M))
            bulky = fields["Architecture"] == "all" and int(fields["Installed-Size"]) > LARGEST_DATA_KIB
            if fields["Package"] in wanted or not (bulky or fields.get("Section") in SKIPPED_SECTIONS):
                trees[fields["Package"]] = self.cache / f"{fields['Package']}_{fields['Version']}"

        missing = sorted(name for name, tree in trees.items() if not tree.exists())
        for start in range(0, len(missing), 200):
            print(f"Downloading packages: {start} of {len(missing)}", file=sys.stderr)
            with tempfile.TemporaryDirectory(dir=self.cache) as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
                self.apt("apt-get", "download", *missing[start:start + 200], cwd=scratch)
                debs = list(Path(scratch).glob("*.deb"))
                list(pool.map(unpack, debs, [trees[deb.name.split("_")[0]] for deb in debs]))
        return trees


def unpack(deb: Path, destination: Path) -> None:
    tree = deb.with_suffix("")
    tree.mkdir()
    skipped = [f"./usr/share/{name}" for name in SKIPPED_SHARES] + [f"*.{suffix}" for suffix in MEDIA]
    output_of("bash", "-o", "pipefail", "-c", 'dpkg-deb --fsys-tarfile "$0" | tar -x "$@"', deb, "-C", tree,
              *(f"--exclude={pattern}" for pattern in skipped))
    tree.rename(destination)


def link_tree(tree: Path, root: Path) -> None:
    """Symbolic links are made relative, so that none leads out of the root."""
    for directory, subdirectories, files in os.walk(tree):
        relative = os.path.relpath(directory, tree)
        parent = (root / relative).resolve()
        if not parent.is_relative_to(root):
            continue
        parent.mkdir(parents=True, exist_ok=True)
        for name in files + subdirectories:
            source, path = f"{directory}/{name}", f"{parent}/{name}"
            if os.path.lexists(path):
                continue
            if os.path.islink(source):
                target = os.path.normpath(os.path.join("/", relative, os.readlink(source)))
                target = str(root) + re.sub(f"^/(?=({'|'.join(MERGED)})/)", "/usr/", target)
                if target != path:
                    os.symlink(os.path.relpath(target, parent), path)
            elif not os.path.isdir(source):
                os.link(source, path)


def build_sysroot(wanted: set[str], destination: Path) -> None:
    """`destination` appears only when it is complete."""
    trees = Packages(destination.parent / "packages").trees(wanted)
    root = Path(tempfile.mkdtemp(dir=destination.parent)).resolve()
    for name in MERGED:
        (root / "usr" / name).mkdir(parents=True)
        (root / name).symlink_to(f"usr/{name}")
    for name in sorted(trees, key=lambda package: (package not in wanted, package)):
        link_tree(trees[name], root)
    for where, pattern, name in ALTERNATIVES:
        for directory in root.glob(where):
            target = min(directory.glob(pattern), default=None)
            if target and not os.path.lexists(directory / name):
                (directory / name).symlink_to(target.relative_to(directory))
    output_of(shutil.which("ldconfig") or "/sbin/ldconfig", "-r", root)
    root.rename(destination)
