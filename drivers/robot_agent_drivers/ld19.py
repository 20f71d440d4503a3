"""LDROBOT LD06 and LD19. They stream from power-on, and take no commands."""

import struct

import serial

HEADER = b"\x54\x2c"
PACKET = struct.Struct("<2sHH" + "HB" * 12 + "HHB")


def _crc_entry(byte: int) -> int:
    for _ in range(8):
        byte = (byte << 1 ^ (0x4D if byte & 0x80 else 0)) & 0xFF
    return byte


_CRC_TABLE = bytes(map(_crc_entry, range(256)))


def crc8(data: bytes) -> int:
    crc = 0
    for byte in data:
        crc = _CRC_TABLE[crc ^ byte]
    return crc


class Ld19:
    """The protocol of the LD06 and LD19."""

    baud = 230_400
    samples_per_s = 4500

    def __init__(self) -> None:
        self._buffer = b""

    def start(self, port: serial.Serial) -> None:
        pass

    def stop(self, port: serial.Serial) -> None:
        pass

    def feed(self, data: bytes) -> list[tuple[float, float]]:
        buffer, at = self._buffer + data, 0
        samples: list[tuple[float, float]] = []
        while (start := buffer.find(HEADER, at)) >= 0 and start + PACKET.size <= len(buffer):
            packet = buffer[start : start + PACKET.size]
            _, _, first, *returns, last, _, crc = PACKET.unpack(packet)
            step = (last - first) % 36000 / 11
            # One in 256 damaged packets passes the CRC.
            if crc != crc8(packet[:-1]) or max(first, last) > 36000 or step > 300:
                at = start + 1
                continue
            samples += [((first + k * step) / 100 % 360, mm / 1000) for k, mm in enumerate(returns[::2])]
            at = start + PACKET.size
        self._buffer = buffer[start:] if start >= 0 else buffer[max(at, len(buffer) - 1) :]
        return samples
