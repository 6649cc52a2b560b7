"""Time `evenhand rewrite --check` on a folder and on four copies of it, and alex on the folder.

    python perf/rewrite.py FOLDER [ALEX]

ALEX is the path of alex's command. Each time is a whole process's, with its start.
"""

import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def seconds(command: list[str], folder: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([*command, "."], cwd=folder, capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode > 1:
        sys.exit(done.stderr)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(folder: str, alex: str | None = None) -> None:
    check = [sys.executable, "-m", "evenhand", "rewrite", "--check"]
    with tempfile.TemporaryDirectory() as scratch:
        copies = [shutil.copytree(folder, Path(scratch, str(number))) for number in range(4)]
        size = sum(path.stat().st_size for path in copies[0].rglob("*") if path.is_file())
        once, four_times = seconds(check, copies[0]), seconds(check, Path(scratch))
        print(f"{size / 1e6:.2f} MB: {once:.2f} s of CPU; four copies: {four_times / once:.1f}x")
        if alex:
            print(f"alex: {seconds([alex], copies[0]) / once:.1f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
