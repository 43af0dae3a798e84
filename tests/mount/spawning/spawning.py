"""spawning.py DICTIONARY COUNT: does what drivers/spawning.c does, with subprocess."""
import errno
import os
import subprocess
import sys
import threading
from pathlib import Path


def keep_spawning() -> None:
    while True:
        subprocess.run(["true"], check=True)


os.chdir(sys.argv[1])
for _ in range(3):
    threading.Thread(target=keep_spawning, daemon=True).start()
for number in range(int(sys.argv[2])):
    Path("keys/k").write_text(f"{number}\n")
    if Path("keys/k").read_text() != f"{number}\n":
        sys.exit(f"the write of {number} was not there after its close")
    try:
        Path("load/bad.tsv").write_text("k\tnot a number")
        sys.exit("the close of a bad load succeeded")
    except OSError as error:
        if error.errno != errno.EBADMSG:
            raise
