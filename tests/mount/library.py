"""Tests of the Python module. library.bats runs them in a folder that has a mount at mnt."""

import collections.abc
import errno
import json
import os
import random
import shutil
import sys
import unittest
from decimal import Decimal
from pathlib import Path

import dictfs

MOUNT = Path("mnt")
GOLDEN = Path(__file__).parent.parent / "golden"


def create(name: str, settings: str, rows: str | bytes) -> dictfs.Dictionary:
    (MOUNT / name).mkdir()
    (MOUNT / name / "schema").write_text(settings.replace("; ", "\n") + "\n")
    (MOUNT / name / "load/rows.noheader.csv").write_bytes(os.fsencode(rows))
    return dictfs.open(MOUNT / name)


class Mapping(unittest.TestCase):
    def test_it_acts_as_a_dict_does(self) -> None:
        plain = {"DE": "Germany", "FR": "France"}
        with dictfs.open("mnt/countries") as d:
            self.assertIsInstance(d, collections.abc.Mapping)
            self.assertEqual((d["DE"], d[b"FR"], "DE" in d, "XX" in d), ("Germany", "France", 1, 0))
            self.assertEqual((d.get("FR"), d.get("XX"), d.get("XX", 7)), ("France", None, 7))
            self.assertEqual(d.row("DE"), {"code": "DE", "name": "Germany"})
            self.assertEqual((len(d), d.columns, dict(d)), (2, ("code", "name"), {**plain}))
            self.assertEqual(dict(zip(d.keys(), d.values())), plain)
            self.assertEqual(d.items() & {("FR", "France"), ("FR", "")}, {("FR", "France")})
            self.assertEqual((d.__eq__(plain), d.__ne__(plain), d.__eq__({})), (True, False, False))
            self.assertRaises(KeyError, d.row, "XX")
            self.assertRaises(TypeError, d.get, None)
        self.assertRaisesRegex(ValueError, "closed", d.get, "DE")
        self.assertRaisesRegex(ValueError, "closed", len, d)

    def test_typed_cells_are_numbers_and_null_is_none(self) -> None:
        d = create(
            "typed",
            "columns id a b c day plain; type id int64; type a uint64; type b decimal:2; "
            "type c float64; type day date",
            f"-7,{2**64 - 1},1.5,0.1,20240501,007\n{2**63 - 1},,,,,\n",
        )
        self.assertEqual(repr(d[-7]), repr((2**64 - 1, Decimal("1.50"), 0.1, "2024-05-01", "007")))
        self.assertEqual(d[2**63 - 1], (None, None, None, None, ""))
        self.assertEqual(d["-007"], d[-7])
        self.assertEqual(set(d), {-7, 2**63 - 1})
        self.assertEqual(d.get_many([2**64 - 1, 10**30, "seven"]), [None] * 3)

    def test_a_set_has_true_for_each_key(self) -> None:
        d = create("set", "columns word", b"caf\xe9\nna\xc3\xafve\n")
        self.assertEqual(dict(d.items()), {"caf\udce9": True, "naïve": True})
        self.assertEqual(d.get_many(["caf\udce9", b"caf\xe9", "café"], False), [True, True, False])

    def test_a_key_of_several_parts_is_a_tuple(self) -> None:
        d = create("pairs", "columns a b c; key a b; type b uint8", "x,1,one\n")
        self.assertEqual((d["x", 1], list(d)), ("one", [("x", 1)]))
        self.assertEqual(d.get_many([("x", "01"), ("x", 2)]), ["one", None])
        with self.assertRaises(KeyError) as raised:
            d["x", 2]
        self.assertEqual(raised.exception.args, (("x", 2),))
        for key in "x", (), ("x", 1, 2):
            self.assertRaisesRegex(ValueError, "has 2 parts", d.get, key)

    def test_a_large_batch_keeps_its_order_and_no_reference(self) -> None:
        d = create("squares", "columns n v", "".join(f"{n},v{n * n}\n" for n in range(0, 9000, 2)))
        expected = [None if n % 2 else f"v{n * n}" for n in range(9000)]
        self.assertEqual(d.get_many(range(9000)), expected)
        self.assertRaises(TypeError, d.get_many, "123")
        key = str(4321)
        before = sys.getrefcount(key)
        self.assertEqual((d.get(key), d.get((key,)), d.get_many([key], 0)), (None, None, [0]))
        self.assertEqual(sys.getrefcount(key), before)

    def test_it_follows_commits_unless_it_is_pinned(self) -> None:
        d = create("live", "columns k v", "a,old\n")
        pinned, values = d.pin(), iter(d.values())
        (MOUNT / "live/keys/a").write_text("new")
        self.assertEqual((d["a"], pinned["a"], list(values)), ("new", "old", ["old"]))
        (MOUNT / "live").rmdir()
        self.assertRaises(FileNotFoundError, d.get, "a")
        self.assertRaises(FileNotFoundError, dictfs.open, MOUNT / "live")
        self.assertEqual(pinned["a"], "old")

    def test_a_dictionary_that_was_never_loaded_is_empty(self) -> None:
        (MOUNT / "new").mkdir()
        d = dictfs.open(MOUNT / "new")
        self.assertEqual((len(d), list(d), d.get("a"), d.get(("a", "b"))), (0, [], None, None))


class Matching(unittest.TestCase):
    def test_a_point_finds_its_range(self) -> None:
        d = create("bands", "columns a b v; range a b; type a int32",
                   "1,9,wide\n3,4,narrow\n20,,open\n")
        self.assertEqual(d.get_many([2, 3, 10, 99, "1..9", (3, 4), (3, 5), (20, None)]),
                         ["wide", "narrow", None, "open", "wide", "narrow", None, "open"])
        self.assertEqual(d.row(4), {"a": 3, "b": 4, "v": "narrow"})

    def test_the_longest_match_wins(self) -> None:
        hosts = create("hosts", "columns h v; type h domain", "example.com,1\n*.b.example.com,2\n")
        names = "A.Example.COM.", "b.example.com", "a.b.example.com", "com"
        self.assertEqual(hosts.get_many(names), ["1", "1", "2", None])
        codes = create("codes", "columns p v; match p prefix", "+1,US\n+1242,BS\n")
        self.assertEqual(codes.row("+12425550100"), {"p": "+1242", "v": "BS"})

    def test_an_index_selects_and_sorts(self) -> None:
        d = create("people", "columns id city age; type age uint8; index city; index age",
                   "a,Oslo,30\nb,Osaka,\nc,Oslo,9\nd,Rome,100\n")
        (MOUNT / "people/keys/d").write_text("Lima\t100\n")

        def ids(rows: collections.abc.Iterable[collections.abc.Mapping[str, object]]) -> str:
            return "".join(str(row["id"]) for row in rows)

        self.assertEqual(sorted(ids(d.by("city", "Oslo"))), ["a", "c"])
        self.assertEqual(sorted(ids(d.prefix("city", "Os"))), ["a", "b", "c"])
        self.assertEqual((ids(d.by("age", "009")), ids(d.by("city", "Rome"))), ("c", ""))
        self.assertEqual(ids(d.sorted("age")), "cadb")
        self.assertEqual(ids(d.sorted("age", reverse=True)), "dacb")
        self.assertRaisesRegex(ValueError, "no `index`", d.by, "id", "a")
        self.assertRaisesRegex(ValueError, "no column", d.sorted, "height")

    def test_ancestors_lead_to_the_root(self) -> None:
        d = create("tree", "columns id up; parent up", "leaf,twig\ntwig,root\nroot,\nx,y\ny,x\n")
        self.assertEqual([row["id"] for row in d.ancestors("leaf")], ["leaf", "twig", "root"])
        self.assertRaises(KeyError, d.ancestors, "seed")
        with self.assertRaises(OSError) as raised:
            d.ancestors("x")
        self.assertEqual(raised.exception.errno, errno.ELOOP)
        with dictfs.open("mnt/countries") as flat:
            self.assertRaisesRegex(ValueError, "no `parent`", flat.ancestors, "DE")


def spelled(cell: object) -> object:
    """A cell as JSON has it, with numbers left as text, and without what is not UTF-8."""
    if isinstance(cell, Decimal):
        return format(cell, "f")
    return None if cell is None else os.fsencode(str(cell)).decode(errors="ignore")


class Golden(unittest.TestCase):
    def check_export(self, folder: Path, d: dictfs.Dictionary) -> None:
        lines = (folder / "export/rows.jsonl").read_bytes().splitlines()
        for row, line in zip(d.rows(), lines, strict=True):
            shown = json.loads(line, parse_int=str, parse_float=str)
            for cell, text in zip(row.values(), shown.values(), strict=True):
                if isinstance(cell, float):
                    self.assertEqual(repr(cell), repr(float(text)))
                elif isinstance(text, str):
                    self.assertEqual(spelled(cell), text.replace("\ufffd", ""))
                else:
                    self.assertEqual(cell and json.loads(str(cell), parse_int=str), text)

    def test_every_table(self) -> None:
        files = sorted((GOLDEN / "snapshots-1").glob("*.dict"))
        self.assertGreater(len(files), 20)
        for file in files:
            with self.subTest(file.stem):
                folder = MOUNT / f"golden-{file.stem}"
                shutil.copyfile(file, f"{folder}.dict")
                shutil.copyfile(folder / "export/snapshot.dict", "again.dict")
                d = dictfs.open(folder)
                rows = sorted(map(repr, d.rows()))
                keys, values = list(d), repr(list(d.values()))
                self.check_export(folder, d)
                for each in d, dictfs.open(file), dictfs.open("again.dict"):
                    self.assertEqual(sorted(map(repr, each.rows())), rows)
                    self.assertEqual(repr(each.get_many(keys)), values)
                os.remove("again.dict")


class Damage(unittest.TestCase):
    def test_any_changed_or_missing_byte(self) -> None:
        rows = "".join(f"{n * 10},{n * 10 + 5},{random.Random(n).random()}\n" for n in range(3000))
        d = create("whole", "columns a b v; range a b; type a uint32; index v", rows)
        points = range(0, 30000, 7)
        right = d.get_many(points), list(d.sorted("v"))
        new = (MOUNT / "whole/export/snapshot.dict").read_bytes()
        dice, refused = random.Random(1), 0
        for turn in range(300):
            damaged = bytearray(new)
            place = dice.randrange(len(new) if turn % 3 else 512)
            if turn % 10:
                damaged[place] ^= 1 << dice.randrange(8)
            else:
                del damaged[place:]
            Path("damaged.dict").write_bytes(damaged)
            try:
                with dictfs.open("damaged.dict") as broken:
                    self.assertTrue((broken.get_many(points), list(broken.sorted("v"))) == right)
            except OSError as error:
                self.assertIn(error.errno, (errno.EIO, errno.EBADMSG))
                self.assertIn("damaged.dict", str(error))
                refused += 1
        self.assertGreater(refused, 200)

    def test_a_snapshot_that_is_overwritten_while_it_is_open(self) -> None:
        shutil.copyfile(MOUNT / "countries/export/snapshot.dict", "open.dict")
        d = dictfs.open("open.dict")
        self.assertEqual(d["DE"], "Germany")
        (MOUNT / "countries/keys/DE").write_text("Deutschland")
        with open("open.dict", "r+b") as file:
            file.write((MOUNT / "countries/export/snapshot.dict").read_bytes())
        self.assertRaisesRegex(OSError, "has been written to", d.get, "DE")


if __name__ == "__main__":
    unittest.main()
