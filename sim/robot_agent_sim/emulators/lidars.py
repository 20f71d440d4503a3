"""Spinning LiDARs. Each sample looks at the world as it is at that moment, so scans are skewed as real ones are."""

from collections.abc import Callable

import numpy as np

from robot_agent.geometry import Array

Look = Callable[[Array], Array]  # degrees clockwise from the LiDAR's front, to metres or 0


class _Spinner:
    def __init__(self, look: Look, samples_per_s: float, turns_per_s: float) -> None:
        self._look, self._rate = look, samples_per_s
        self._step_deg = 360 * turns_per_s / samples_per_s
        self._count = 0

    def _due(self, now_s: float, batch: int = 1) -> tuple[Array, Array]:
        first = max(self._count, int((now_s - 0.1) * self._rate))
        self._count = first + max(int(now_s * self._rate) - first, 0) // batch * batch
        degrees = np.arange(first, self._count) * self._step_deg % 360
        return degrees, self._look(degrees)


class Ld19(_Spinner):
    """Emulates an LD19."""

    baud = 230_400

    def __init__(self, look: Look) -> None:
        super().__init__(look, 4500, 9.97)

    def step(self, received: bytes, now_s: float) -> bytes:
        degrees, ranges_m = self._due(now_s, 12)
        packets = np.zeros((len(degrees) // 12, 47), np.uint8)

        def put(offset: int, values: Array | int) -> None:
            packets[:, offset], packets[:, offset + 1] = values & 255, values >> 8

        hundredths, mm = (degrees * 100).astype(int).reshape(-1, 12), (ranges_m * 1000).astype(int).reshape(-1, 12)
        for offset, values in ((0, 0x2C54), (2, 3589), (4, hundredths[:, 0]), (42, hundredths[:, 11])):
            put(offset, values)
        put(44, int(now_s * 1000) % 30000)
        packets[:, 6:42:3], packets[:, 7:42:3], packets[:, 8:42:3] = mm & 255, mm >> 8, 200 * (mm > 0)
        for packet in packets:
            packet[46] = _remainder(packet[:46].tobytes())
        return packets.tobytes()


def _remainder(data: bytes) -> int:
    """CRC-8 as long division by the polynomial 0x14D."""
    value = int.from_bytes(data, "big") << 8
    while (bits := value.bit_length()) > 8:
        value ^= 0x14D << bits - 9
    return value


class Rplidar(_Spinner):
    """Emulates an RPLIDAR."""

    def __init__(self, look: Look, model: str) -> None:
        c1 = model.endswith("c1")
        super().__init__(look, 5000 if c1 else 2000, 5.53 if model.endswith("a1") else 9.8)
        self.baud = 460_800 if c1 else 115_200
        self.health = 0
        self._model = 0x41 if c1 else 0x18 if model.endswith("a1") else 0x28
        self._spinning = self._model != 0x28  # an A2 waits for its motor command
        self._scanning = False
        self._pending = b""

    def step(self, received: bytes, now_s: float) -> bytes:
        self._pending += received
        out = b""
        while len(request := self._pending[max(self._pending.find(b"\xa5"), 0) :]) >= 2 and request[0] == 0xA5:
            size = 4 + (request[2] if len(request) > 2 else 0) if request[1] & 0x80 else 2
            if len(request) < size:
                break
            out, self._pending = out + self._obey(request[1], request[3 : size - 1]), request[size:]
        degrees, ranges_m = self._due(now_s)
        if not (self._scanning and self._spinning):
            return out
        nodes = np.zeros(len(degrees), [("flags", "u1"), ("angle", "<u2"), ("distance", "<u2")])
        nodes["flags"] = 15 << 2 | np.where(degrees < self._step_deg, 1, 2)
        nodes["angle"], nodes["distance"] = (degrees * 64).astype(int) << 1 | 1, ranges_m * 4000
        return out + nodes.tobytes()

    def _obey(self, command: int, payload: bytes) -> bytes:
        if command == 0xF0:
            self._spinning = any(payload) or self._model != 0x28
            return b""
        self._scanning = command == 0x20 and self.health < 2
        if command == 0x40:
            self.health = 0
            return b"RP LIDAR System.\r\n"
        replies = {
            0x20: (5 | 1 << 30, 0x81, b""),
            0x50: (20, 4, bytes((self._model, 29, 1, 7, *range(16)))),
            0x52: (3, 6, bytes((self.health, 0, 0))),
        }
        if command not in replies:
            return b""
        length, kind, body = replies[command]
        return b"\xa5\x5a" + length.to_bytes(4, "little") + bytes((kind,)) + body
