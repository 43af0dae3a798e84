"""lookups.py dictfs|sqlite3|redis PATH <KEYS: nanoseconds for each key, asked one at a time."""

import importlib
import sqlite3
import sys
import time
from collections.abc import Callable

import dictfs

# It adds up the sizes of the values, in a loop of its own so that no call is added to a lookup.
Pass = Callable[[list[str]], int]


def open_dictfs(path: str) -> Pass:
    table = dictfs.open(path)
    return lambda keys: sum([len(str(table[key])) for key in keys])


def open_sqlite3(path: str) -> Pass:
    """At its fastest: mapped, and with no locking."""
    cursor = sqlite3.connect(f"file:{path}?immutable=1", uri=True).cursor()
    cursor.execute(f"PRAGMA mmap_size = {1 << 40}")
    query = "SELECT v FROM d WHERE k = ?"
    return lambda keys: sum([len(str(cursor.execute(query, (key,)).fetchone()[0])) for key in keys])


def open_redis(path: str) -> Pass:
    server = importlib.import_module("redis").Redis(unix_socket_path=path, decode_responses=True)
    return lambda keys: sum([len(str(server.get(key))) for key in keys])


def main() -> None:
    openers = {"dictfs": open_dictfs, "sqlite3": open_sqlite3, "redis": open_redis}
    look_up = openers[sys.argv[1]](sys.argv[2])
    text = sys.stdin.buffer.read().decode(errors="surrogateescape")
    print("sum", look_up(text.split("\n")[:-1]))

    # New strings, since Python keeps what it has learned about the old ones.
    keys = text.split("\n")[:-1]
    started = time.perf_counter_ns()
    look_up(keys)
    print("second", (time.perf_counter_ns() - started) / len(keys))


if __name__ == "__main__":
    main()
