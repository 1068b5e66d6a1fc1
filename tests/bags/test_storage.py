import random
import shutil
import sqlite3
import tracemalloc
from contextlib import closing, suppress
from dataclasses import replace

import pytest
import yaml
from mcap.writer import CompressionType, IndexType

from saga_bags.bag import Bag
from saga_core.errors import SagaError

from .checks import assert_plain, read
from .recordings import DEPTH, Sent, in_order, spot, write, write_mcap, write_ros1

PLAIN = spot()
NONE = CompressionType.NONE


def only_file(folder):
    (file,) = (path for path in folder.iterdir() if path.name != "metadata.yaml")
    return file


FILES = {
    "mcap": lambda folder: write_mcap(folder / "a.mcap", PLAIN, compression=NONE),
    "mcap zstd": lambda folder: write_mcap(folder / "a.mcap", PLAIN),
    "mcap lz4": lambda folder: write_mcap(folder / "a.mcap", PLAIN, compression=CompressionType.LZ4),
    "mcap without chunks": lambda folder: write_mcap(folder / "a.mcap", PLAIN, use_chunking=False),
    "mcap without indexes": lambda folder: write_mcap(
        folder / "a.mcap", PLAIN, index_types=IndexType.NONE, repeat_channels=False, repeat_schemas=False
    ),
    "sqlite": lambda folder: only_file(write(folder / "a", PLAIN, "SQLITE3").rename(folder / "a ?#%")),
    "sqlite, messages compressed": lambda folder: only_file(write(folder / "a", PLAIN, "SQLITE3", "MESSAGE")),
    "ros1": lambda folder: write_ros1(folder / "a.bag", PLAIN),
    "ros1 bz2": lambda folder: write_ros1(folder / "a.bag", PLAIN, "BZ2"),
    "ros1 lz4": lambda folder: write_ros1(folder / "a.bag", PLAIN, "LZ4"),
}


def everything(path):
    with Bag(path) as bag:
        return bag, list(bag.read(bag.find(bag.types)))


@pytest.mark.parametrize("kind", FILES)
def test_a_lone_file_of_any_kind(tmp_path, kind):
    bag, _, taken = read(FILES[kind](tmp_path))
    assert_plain(taken)
    assert not bag.damage and not bag.unreadable()


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
@pytest.mark.parametrize("compression", [None, "FILE", "MESSAGE"])
def test_a_folder_with_sound_broken_or_no_metadata(tmp_path, storage, compression):
    folder = write(tmp_path / "bag", PLAIN, storage, compression)
    assert_plain(read(folder)[2])
    assert_plain(read(folder / "metadata.yaml")[2])
    (folder / "metadata.yaml").write_text("rosbag2_bagfile_information: [")
    assert_plain(read(folder)[2])
    (folder / "metadata.yaml").unlink()
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert_plain(read(folder)[2])
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_humble_database_without_definitions(tmp_path):
    file = FILES["sqlite"](tmp_path)
    with closing(sqlite3.connect(file)) as database:
        database.executescript("DROP TABLE message_definitions; ALTER TABLE topics DROP COLUMN type_description_hash")
    assert_plain(read(file)[2])


def test_unknown_types_are_skipped(tmp_path):
    strange = [Sent("/status/feet", at / 10, ("spot_msgs/msg/FootStateArray", b"\0\1\0\0???")) for at in range(9)]
    bag, _, taken = read(write_mcap(tmp_path / "a.mcap", in_order(PLAIN + strange)))
    assert_plain(taken)
    assert not bag.unreadable()


@pytest.mark.parametrize(("writer", "suffix"), [(write_mcap, "mcap"), (write_ros1, "bag")])
def test_a_split_bag_keeps_its_order_and_its_static_transform(tmp_path, writer, suffix):
    for part in range(12):
        writer(tmp_path / f"run_{part}.{suffix}", PLAIN[part * 13 : part * 13 + 13])
    assert_plain(read(tmp_path)[2])
    assert_plain(read(tmp_path, start=0.7)[2], range(3, 6))


def test_missing_and_empty_parts_are_named_and_their_messages_counted(tmp_path):
    write_mcap(tmp_path / "run_0.mcap", PLAIN[:100])
    (tmp_path / "run_2.mcap").touch()
    listed = {"relative_file_paths": [f"run/run_{part}.mcap" for part in range(3)], "message_count": len(PLAIN)}
    (tmp_path / "metadata.yaml").write_text(yaml.dump({"rosbag2_bagfile_information": listed}))
    bag, _, taken = read(tmp_path)
    assert_plain(taken, range(4))
    assert bag.damage == ["run_1.mcap is missing", "run_2.mcap is empty"]
    assert bag.unreadable().total() == len(PLAIN) - 100


def test_a_bag_written_one_topic_after_another(tmp_path):
    assert_plain(read(write(tmp_path / "bag", sorted(PLAIN, key=lambda one: one.topic)))[2])


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
@pytest.mark.parametrize("recorder_delay", [0, 1.4], ids=["recorder's clock too", "stamps only"])
def test_time_that_jumps_back_is_played_in_the_order_of_recording(tmp_path, storage, recorder_delay):
    again = [replace(one, at=one.at + recorder_delay) for one in PLAIN]
    bag, _, taken = read(write(tmp_path / "bag", PLAIN + again, storage))
    assert_plain(taken, [*range(6), *range(6)])
    assert bag.duration == pytest.approx(2.6, abs=0.1)


@pytest.mark.parametrize("kind", FILES)
def test_a_file_that_is_cut_off_gives_its_beginning_and_says_so(tmp_path, kind):
    file = FILES[kind](tmp_path)
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
    bag, _, taken = read(file)
    assert 2 <= len(taken) < 6
    assert_plain(taken, range(len(taken)))
    assert "cut off" in bag.damage[0]
    assert bag.unreadable().total() > 0


def test_metadata_tells_exactly_how_much_a_cut_took(tmp_path):
    file = only_file(write(tmp_path / "bag", PLAIN))
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    bag, entries = everything(file.parent)
    assert 50 < len(entries) == len(PLAIN) - bag.unreadable().total()


def test_a_ros1_bag_whose_recorder_was_killed(tmp_path):
    file = FILES["ros1"](tmp_path)
    data = bytearray(file.read_bytes())
    pointer = data.index(b"index_pos=") + len(b"index_pos=")
    del data[int.from_bytes(data[pointer : pointer + 8], "little") :]
    data[pointer : pointer + 8] = bytes(8)
    file.rename(tmp_path / "a.bag.active").write_bytes(data)
    bag, _, taken = read(tmp_path)
    assert_plain(taken)
    assert bag.damage == ["a.bag.active is cut off"]


def test_a_compressed_file_that_is_cut_off(tmp_path):
    file = only_file(write(tmp_path / "bag", spot(60), compression="FILE"))
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 9 // 10])
    bag, _, taken = read(file)
    assert 30 < len(taken) < 60 and bag.unreadable().total() > 0


@pytest.mark.parametrize("kind", ["mcap", "mcap zstd", "ros1 bz2"])
def test_damage_in_the_middle_costs_only_the_messages_there(tmp_path, kind):
    file = FILES[kind](tmp_path)
    data = bytearray(file.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 3000] = bytes(3000)
    file.write_bytes(data)
    bag, entries = everything(file)
    assert len(PLAIN) / 2 < len(entries) == len(PLAIN) - bag.unreadable().total() < len(PLAIN)
    assert entries[-1].elapsed == pytest.approx(PLAIN[-1].at)


def test_a_garbled_message_is_counted_once_under_its_topic(tmp_path):
    third = [one for one in PLAIN if one.topic == DEPTH][2]
    garbled = replace(third, message=("sensor_msgs/msg/Image", b"\0\1\0\0" + b"\xff" * 40))
    bag, _, taken = read(write_mcap(tmp_path / "a.mcap", [garbled if one is third else one for one in PLAIN]))
    assert_plain(taken, [0, 1, 3, 4, 5])
    assert bag.unreadable() == {DEPTH: 1}


def test_the_journal_of_a_killed_recorder_is_read_and_left_alone(tmp_path):
    source, killed = FILES["sqlite"](tmp_path), tmp_path / "killed"
    with closing(sqlite3.connect(source, isolation_level=None)) as database:
        rows = database.execute("SELECT * FROM messages WHERE id > 40").fetchall()
        database.executescript("DELETE FROM messages WHERE id > 40; PRAGMA journal_mode = WAL; BEGIN")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        database.execute("COMMIT")
        shutil.copytree(source.parent, killed)
    before = {path: path.read_bytes() for path in killed.iterdir()}
    assert_plain(read(killed)[2])
    assert {path: path.read_bytes() for path in killed.iterdir()} == before


@pytest.mark.parametrize("kind", FILES)
def test_any_damage_gives_messages_or_a_clear_error(tmp_path, kind):
    file, rng, readable = FILES[kind](tmp_path), random.Random(0), 0
    sound = file.read_bytes()
    for _ in range(12):
        data = bytearray(sound[: rng.choice([len(sound), rng.randrange(1, len(sound))])])
        for _ in range(rng.choice([1, 30])):
            data[rng.randrange(len(data))] = rng.randrange(256)
        file.write_bytes(data)
        with suppress(SagaError):
            readable += bool(read(file)[2])
    assert readable


def test_memory_holds_the_index_and_not_the_messages(tmp_path):
    file = write_mcap(tmp_path / "a.mcap", spot(60, shrink=2), compression=NONE)
    read(file, end=0.2)
    tracemalloc.start()
    with Bag(file) as bag:
        count = sum(1 for _ in bag.read(bag.find(bag.types)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count > 1400 and peak < file.stat().st_size / 4


def test_what_is_no_bag_is_refused_by_name(tmp_path):
    def refusal(path):
        with pytest.raises(SagaError) as caught:
            Bag(path)
        return str(caught.value)

    assert "there is no bag at" in refusal(tmp_path / "nothing")
    assert "holds no .mcap" in refusal(tmp_path)
    write(tmp_path / "monday", PLAIN)
    assert f"such as {tmp_path / 'monday'}" in refusal(tmp_path)
    (tmp_path / "notes.mcap").write_text("hello")
    assert "notes.mcap is not an MCAP, SQLite or ROS 1 bag" in refusal(tmp_path / "notes.mcap")
    assert "holds no messages" in refusal(write_mcap(tmp_path / "empty.mcap", []))
    assert "different recordings, such as empty.mcap and notes.mcap" in refusal(tmp_path)
