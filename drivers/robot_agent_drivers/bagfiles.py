"""The messages in a bag's files, read from the front.

An index and metadata.yaml are written last, so a recorder that is killed leaves neither, and neither is used.
"""

import bz2
import gzip
import io
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Container, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Any, BinaryIO, NamedTuple

import lz4.frame
import zstandard
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import EndOfFile
from mcap.opcode import Opcode
from mcap.stream_reader import StreamReader
from rosbags.rosbag1.reader import Header, RecordType, read_uint32

from robot_agent.errors import InputError

MAX_UNPACKED_BYTES, MAX_RECORD_BYTES = 20 * 10**9, 500 * 10**6
_ZSTD = b"\x28\xb5\x2f\xfd"
_PACKINGS = {_ZSTD: "zstd", b"\x1f\x8b": "gz", b"BZh": "bz2"}
_UNPACKERS: dict[str, Callable[[IO[bytes]], Any]] = {
    "zstd": lambda file: zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True),
    "gz": gzip.open,
    "bz2": bz2.open,
    "lz4": lz4.frame.open,
}
_PART = re.compile(r"(?P<name>[^.].*?)(?:_(?P<number>\d+))?\.(?:mcap|db3|bag)(?:\.active|\.zstd?)?", re.IGNORECASE)


class Message(NamedTuple):
    """Still serialised."""

    topic: str
    kind: str  # as ROS 2 names it
    arrival_s: float
    data: bytes
    ros1: bool


def read_messages(path: Path, kinds: Container[str], notes: list[str]) -> Iterator[Message]:
    """Of a file or a folder, as far as each file is whole."""
    for file in _parts(path) if path.is_dir() else [path]:
        count = 0
        try:
            with tempfile.TemporaryDirectory() as scratch:
                for message in _read_file(file, Path(scratch)):
                    count += 1
                    if (kind := re.sub(r"/(?:msg/)?", "/msg/", message.kind)) in kinds:
                        yield message._replace(kind=kind)
        except InputError:
            raise
        except Exception as error:  # a damaged bag fails in many ways, deep in three storage formats
            if file == path and not count:
                why = getattr(error, "strerror", None) or str(error)[:200] or "it is cut off"
                raise InputError(f"Can't read {path} as a bag: {why}.") from None
            notes.append(f"{file.name} is cut off or damaged. Its first {count:,} messages were read.")


def _parts(folder: Path) -> list[Path]:
    """Playing a compressed bag leaves an unpacked copy beside each file, and only one of the two counts."""
    matches = ((_PART.fullmatch(file.name), file) for file in sorted(folder.iterdir()) if file.is_file())
    parts = {(match["name"], int(match["number"] or 0)): file for match, file in matches if match}
    names = sorted({name for name, _ in parts})
    if not names:
        raise InputError(f"{folder} holds no .mcap, .db3 or .bag file. Name the bag's own folder.")
    if len(names) > 1:
        raise InputError(f"{folder} holds several recordings, such as {names[0]} and {names[1]}. Name one file.")
    return [parts[key] for key in sorted(parts)]


def _read_file(path: Path, scratch: Path) -> Iterator[Message]:
    with path.open("rb") as file:
        start = file.read(16)
        file.seek(0)
        if packing := next((name for magic, name in _PACKINGS.items() if start.startswith(magic)), None):
            if (unpacked := scratch / "unpacked").exists():
                raise ValueError("it is compressed twice")
            with unpacked.open("wb") as out:
                _unpack(packing, file, out, MAX_UNPACKED_BYTES)
            yield from _read_file(unpacked, scratch)
        elif start.startswith(b"\x89MCAP"):
            yield from _read_mcap(file)
        elif start.startswith(b"SQLite format 3"):
            yield from _read_sqlite(path, scratch)
        elif file.readline(20) == b"#ROSBAG V2.0\n":
            yield from _read_ros1(file, {})
        else:
            raise ValueError("it is neither MCAP, SQLite nor a ROS 1 bag of version 2")


def _unpack(packing: str, packed: IO[bytes], out: IO[bytes], max_bytes: int) -> None:
    """As far as it goes. What reads the result will find where it was cut off."""
    with _UNPACKERS[packing](packed) as stream, suppress(EOFError):
        while block := stream.read1(io.DEFAULT_BUFFER_SIZE):
            if out.tell() > max_bytes:
                raise InputError(f"The bag unpacks to more than the limit of {max_bytes / 1e9:g} GB. Split it.")
            out.write(block)


def _chunk(packing: str, data: bytes) -> BinaryIO:
    if packing in ("", "none"):
        return io.BytesIO(data)
    _unpack(packing, io.BytesIO(data), out := io.BytesIO(), MAX_RECORD_BYTES)
    out.seek(0)
    return out


def _read_mcap(file: BinaryIO) -> Iterator[Message]:
    kinds, channels = dict[int, str](), dict[int, records.Channel]()
    for record in _mcap_records(file):
        if isinstance(record, records.Schema):
            kinds[record.id] = record.name
        elif isinstance(record, records.Channel):
            channels[record.id] = record
        elif isinstance(record, records.Message):
            channel = channels[record.channel_id]
            kind, ros1 = kinds.get(channel.schema_id, ""), channel.message_encoding == "ros1"
            yield Message(channel.topic, kind, record.log_time * 1e-9, record.data, ros1)


def _mcap_records(file: BinaryIO) -> Iterator[records.McapRecord]:
    whole = 0
    try:
        for record in StreamReader(file, emit_chunks=True, record_size_limit=MAX_RECORD_BYTES).records:
            whole = file.tell()
            yield from _inside(record) if isinstance(record, records.Chunk) else [record]
    except EndOfFile:
        # The library drops a chunk that is cut off, which can be all of a small recording.
        file.seek(whole)
        if file.read(9)[:1] == bytes([Opcode.CHUNK]):
            yield from _inside(records.Chunk.read(ReadDataStream(file)))
        raise


def _inside(chunk: records.Chunk) -> Iterator[records.McapRecord]:
    with suppress(EndOfFile):
        yield from StreamReader(_chunk(chunk.compression, chunk.data), skip_magic=True).records


def _read_sqlite(path: Path, scratch: Path) -> Iterator[Message]:
    mode = "immutable=1"
    if (journal := Path(f"{path}-wal")).exists():  # it has the newest messages, and reading it changes both files
        path, mode = shutil.copyfile(path, scratch / "copy"), "mode=rw"
        shutil.copyfile(journal, f"{path}-wal")
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # or a file that is too short isn't opened at all
        topics = {row[0]: row[1:] for row in database.execute("SELECT id, name, type FROM topics")}
        for number, time_ns, data in database.execute("SELECT topic_id, timestamp, data FROM messages"):
            topic, kind = topics[number]
            plain = _chunk("zstd", data).read() if data.startswith(_ZSTD) else data
            yield Message(topic, kind, time_ns * 1e-9, plain, False)


def _read_ros1(file: BinaryIO, connections: dict[int, tuple[str, str]]) -> Iterator[Message]:
    while file.read(1):
        file.seek(-1, io.SEEK_CUR)
        header, size = Header.read(file), read_uint32(file)
        kind = header.get_uint8("op")
        # A chunk's size is filled in last. Without it, the chunk runs to the end of the file.
        data = file.read(MAX_RECORD_BYTES if kind == RecordType.CHUNK and not size else min(size, MAX_RECORD_BYTES))
        if kind == RecordType.CHUNK:
            yield from _read_ros1(_chunk(header.get_string("compression"), data), connections)
        if len(data) < size:
            raise EOFError
        if kind == RecordType.CONNECTION:
            fields = Header.read(io.BytesIO(size.to_bytes(4, "little") + data))
            connections[header.get_uint32("conn")] = header.get_string("topic"), fields.get_string("type")
        elif kind == RecordType.MSGDATA:
            yield Message(*connections[header.get_uint32("conn")], header.get_time("time") * 1e-9, data, True)
