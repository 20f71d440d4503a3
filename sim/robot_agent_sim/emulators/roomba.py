"""A Roomba's Open Interface."""

from robot_agent_sim.emulators.wheels import Wheels
from robot_agent_sim.world import beacon_buoys

OFF, PASSIVE, SAFE, FULL = range(4)
DATA_BYTES = {
    129: 1,
    137: 4,
    138: 1,
    139: 3,
    141: 1,
    142: 1,
    144: 3,
    145: 4,
    146: 4,
    150: 1,
    162: 2,
    163: 4,
    164: 4,
    165: 1,
    167: 15,
    168: 3,
}
# The size of each packet from 7 to 58.
SIZES = dict(enumerate(map(int, "1111111111112212212222222121111122222212222221122221"), 7))
GROUPS = {
    0: (7, 26),
    1: (7, 16),
    2: (17, 20),
    3: (21, 26),
    4: (27, 34),
    5: (35, 42),
    6: (7, 42),
    100: (7, 58),
    101: (43, 58),
    106: (46, 51),
    107: (54, 58),
}
COUNTS_PER_M = 1000 / 0.444565
WHEELBASE_MM = 235
CAPACITY_MAH = 2696
FRAME_S = 0.015
SLEEP_S = 300.0
BAUD_PULSE_S = (0.05, 0.5)
OWN_SPEED_M_S = 0.2


class Roomba:
    """Emulates the Open Interface."""

    baud = 115_200

    def __init__(self, wheels: Wheels, sleeps: bool = True) -> None:
        self.mode = OFF
        self.asleep = False
        self.full_s = 0.0  # spent in Full
        self.forced: dict[int, int] = {}  # packets to report as given, to play a fault or a virtual wall
        self.mode_offset = 0  # 1 on some 600-series robots
        self._wheels = wheels
        self._pending = b""
        self._streamed = b""
        self._streaming = False
        self._sleeps = sleeps
        self._low_since_s: float | None = None
        self._short_pulses = 0
        self._now_s = self._stirred_s = self._frame_s = self._text_s = 0.0

    def pull_brc(self, low: bool, now_s: float) -> None:
        """The pin wakes it, and three short pulses select 19200 baud."""
        if low:
            self.asleep, self._stirred_s = False, now_s
        elif self._low_since_s is not None:
            self._short_pulses += BAUD_PULSE_S[0] <= now_s - self._low_since_s <= BAUD_PULSE_S[1]
            self.baud = 19_200 if self._short_pulses >= 3 else self.baud
        self._low_since_s = now_s if low else None

    def step(self, received: bytes, now_s: float) -> bytes:
        self.full_s += (now_s - self._now_s) * (self.mode == FULL)
        self._now_s = now_s
        self.asleep |= self._sleeps and self.mode <= PASSIVE and now_s > self._stirred_s + SLEEP_S
        if self.asleep:
            self.mode, self._streaming = OFF, False
            return b""
        self._pending += received
        out = b""
        while self._pending and len(self._pending) >= (size := self._command_size()):
            command, self._pending = self._pending[:size], self._pending[size:]
            out += self._obey(command[0], command[1:])
        self._protect()
        self._frame_s = max(self._frame_s, now_s - 2 * FRAME_S)
        while self._streaming and self._frame_s <= now_s:
            self._frame_s += FRAME_S
            body = b"".join(bytes((k,)) + self._packet(k) for k in self._streamed)
            frame = bytes((19, len(body) & 255)) + body
            out += frame + bytes((-sum(frame) & 255,))
        if self._charging and now_s >= self._text_s:
            self._text_s = now_s + 1
            out += b"bat:   min %d  sec %d  mV 16810  mA 1070  tenths-deg-C 290  mAH 2696  state 5  \n\r" % divmod(
                int(now_s), 60
            )
        return out

    @property
    def _charging(self) -> bool:
        return self._wheels.percept.docked and self.mode <= PASSIVE

    def _command_size(self) -> int:
        opcode, data = self._pending[0], self._pending[1:]
        if opcode in (148, 149):
            return 2 + (data[0] if data else 0)
        if opcode == 140:
            return 3 + (2 * data[1] if len(data) > 1 else 0)
        return 1 + DATA_BYTES.get(opcode, 0)

    def _obey(self, opcode: int, data: bytes) -> bytes:
        wheels = self._wheels
        first, second = (int.from_bytes(data[k : k + 2], "big", signed=True) for k in (0, 2))
        if self.mode == OFF and opcode != 128:
            return b""
        if opcode == 128:
            self._enter(PASSIVE)
        elif opcode in (134, 135, 136, 143) or (opcode == 165 and data[0] & 0b111):
            # Its own programs, by opcode or by the Clean, Spot and Dock buttons, need no Safe mode to drive off.
            self._enter(PASSIVE)
            wheels.left_m_s = wheels.right_m_s = OWN_SPEED_M_S
        elif opcode in (130, 131, 132):
            self._enter(FULL if opcode == 132 else SAFE)
        elif opcode in (7, 133, 173):
            self._enter(OFF)
            self._streaming = False
        elif opcode in (142, 149):
            return b"".join(map(self._packet, data if opcode == 142 else data[1:]))
        elif opcode == 148:
            self._streamed, self._streaming = data[1:], bool(data[0])
        elif opcode == 150:
            self._streaming = bool(data[0] and self._streamed)
        elif self.mode >= SAFE and opcode in (137, 145):
            if opcode == 137:
                spin = (
                    0
                    if second in (32767, -32768, 0)
                    else first * second
                    if abs(second) == 1
                    else first * WHEELBASE_MM // 2 // second
                )
                first, second = (0 if abs(second) == 1 else first) + spin, (0 if abs(second) == 1 else first) - spin
            wheels.right_m_s, wheels.left_m_s = (min(max(mm_s, -500), 500) / 1000 for mm_s in (first, second))
        elif self.mode >= SAFE and opcode in (138, 144):
            suction = 127 * (data[0] >> 1 & 1) if opcode == 138 else data[2]
            wheels.power = "off" if not suction else "quiet" if suction < 80 else "normal" if suction < 120 else "max"
        return b""

    def _enter(self, mode: int) -> None:
        if mode != self.mode:
            self._stirred_s = self._now_s
        self.mode = mode
        self._wheels.stop()
        self._wheels.power = "off"

    def _protect(self) -> None:
        wheels, percept = self._wheels, self._wheels.percept
        forward = wheels.left_m_s + wheels.right_m_s > 0
        if self.mode == SAFE and (self._value(34) or self._value(7) & 12 or (forward and any(percept.cliffs))):
            self._enter(PASSIVE)

    def _packet(self, number: int) -> bytes:
        if number in GROUPS:
            return b"".join(self._packet(k) for k in range(GROUPS[number][0], GROUPS[number][1] + 1))
        size = SIZES.get(number, 0)
        return (self._value(number) % 256**size).to_bytes(size, "big")

    def _value(self, number: int) -> int:
        wheels, percept = self._wheels, self._wheels.percept
        if number in self.forced:
            return self.forced[number]
        if 9 <= number <= 12:
            return int(percept.cliffs[number - 9])
        match number:
            case 7:
                return 0 if percept.bump_rad is None else (percept.bump_rad <= 0) + 2 * (percept.bump_rad >= 0)
            case 15:
                return round(255 * percept.dirt)
            case 17:
                return self._beacon()
            case 21:
                return (2 if percept.battery_percent < 100 else 3) * self._charging
            case 23:
                return 1070 if self._charging else -300
            case 25:
                return round(CAPACITY_MAH * percept.battery_percent / 100)
            case 34:
                return 2 * percept.docked
            case 35:
                return self.mode + self.mode_offset
            case 43 | 44:  # they don't start at zero, and wrap soon
                return 64_000 + round((wheels.left_m if number == 43 else wheels.right_m) * COUNTS_PER_M)
        return {22: 16810, 24: 29, 26: CAPACITY_MAH}.get(number, 0)

    def _beacon(self) -> int:
        left, right = beacon_buoys(self._wheels.from_dock)
        return 160 + 8 * right + 4 * left + (self._wheels.from_dock.x > -0.4) if left or right else 0
