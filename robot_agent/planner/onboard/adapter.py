"""A LoRA adapter on disk: a safetensors file, with a note of what it was trained for."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from robot_agent.errors import InputError
from robot_agent.geometry import Array
from robot_agent.primitives.registry import primitives
from robot_agent.store.database import state_folder

FORMAT = 2  # one of format 1 writes only jobs, and reads no signatures
# The primitives in the training data. It is shown the signature of any other.
TRAINED_ON = (
    "ask", "avoid", "battery", "charge", "choose", "clean", "clearance", "decline", "dock", "drive", "edges", "find",
    "follow", "go", "here", "hour", "keep_away", "look", "photo", "pose", "recall", "remember", "room", "rooms", "say",
    "slow", "spot", "steer", "things_in", "turn", "wait", "weekday", "weekend", "where", "within",
)  # fmt: skip
SHIPPED = Path(__file__).with_name("adapter.safetensors")


@dataclass(frozen=True)
class Adapter:
    """`tensors` has "LAYER.MATRIX.a" and ".b", whose product b @ a is added to that matrix.

    Its "vocabulary" lists the tokens that the model may write, beside those in the goal.
    """

    tensors: dict[str, Array]
    card: dict[str, Any]

    @property
    def digest(self) -> str:
        return hashlib.sha256(b"".join(self.tensors[key].tobytes() for key in sorted(self.tensors))).hexdigest()[:16]

    def save(self, path: Path) -> None:
        partial = path.with_suffix(f".{os.getpid()}")
        partial.write_bytes(save(self.tensors, {"card": json.dumps({"format": FORMAT} | self.card)}))
        partial.replace(path)

    @staticmethod
    def load(path: Path) -> "Adapter":
        try:
            with safe_open(path, "numpy") as file:
                card = json.loads(file.metadata()["card"])
                tensors = {key: np.array(file.get_tensor(key)) for key in file.keys()}  # noqa: SIM118 - not a dict
        except (SafetensorError, OSError, KeyError, TypeError, ValueError):
            raise InputError(f"{path} is not a whole adapter. Use `robot-agent train --rollback`.") from None
        if card["format"] > FORMAT:
            raise InputError(f"{path} was written by a newer robot_agent. Upgrade this one.")
        return Adapter(tensors, card)


def api_digest() -> str:
    """Changes when a primitive that it was trained on is given other parameters."""
    parameters = {name: primitives()[name].signature.parameters.values() for name in TRAINED_ON}
    shapes = [(name, [(p.name, repr(p.default)) for p in each]) for name, each in parameters.items()]
    return hashlib.sha256(repr(shapes).encode()).hexdigest()[:16]


def own_adapters(state: Path | None) -> list[Path]:
    """Those that the owner has trained, oldest first."""
    return sorted(state_folder(state).glob("adapters/[0-9][0-9][0-9][0-9].safetensors"))


def adapter_in_use(state: Path | None) -> Path:
    return adapters_to_ask(state)[0]


def adapters_to_ask(state: Path | None) -> list[Path]:
    """The owner's newest. One of an older format comes after the shipped one, for what that is unsure of."""
    newest = own_adapters(state)[-1:]
    return newest if newest and Adapter.load(newest[0]).card["format"] == FORMAT else [SHIPPED, *newest]
