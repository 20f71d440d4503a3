"""Home Assistant, by MQTT discovery: a vacuum with its map and rooms, sentences, questions, photos and notices."""

import hashlib
import json
import logging
import os
import secrets
import threading
import time
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from robot_agent.console.picture import draw_plan
from robot_agent.errors import InputError
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import caller
from robot_agent.operations.hearing import hear
from robot_agent.reports import RobotStatus, Told

PREFIX = "homeassistant"
EVERY_S = 0.5
MAX_PAYLOAD_BYTES = 4000
MAX_STATE_CHARS = 255  # Home Assistant's limit
OPERATIONS = (
    "status",
    "clean_home",
    "clean_rooms",
    "dock",
    "pause",
    "end_pause",
    "cancel",
    "stop",
    "dismiss",
    "answer_question",
    "sent_photo",
    "home",
)
COMMANDS = ("command", "goal", "send_command", "segments", "emergency_stop", "dismiss", "answer", "fan_speed")
FAN_SPEEDS = ("quiet", "normal", "max")
MAP_EVERY_S = 3.0
log = logging.getLogger(__name__)


class Broker(NamedTuple):
    """Where Home Assistant's broker is."""

    host: str
    port: int
    secure: bool
    user: str | None
    password: str | None

    @staticmethod
    def named(url: str) -> "Broker":
        with suppress(ValueError):
            parts = urlsplit(url if "//" in url else f"mqtt://{url}")
            if parts.scheme in ("mqtt", "mqtts") and parts.hostname:
                secure, user = parts.scheme == "mqtts", parts.username and unquote(parts.username)
                password = os.environ.get("ROBOT_AGENT_MQTT_PASSWORD") or (parts.password and unquote(parts.password))
                return Broker(parts.hostname, parts.port or (8883 if secure else 1883), secure, user, password)
        raise InputError("The MQTT broker must look like mqtt://user@host:1883.")


def discovery(robot_id: str) -> dict[str, dict[str, Any]]:
    """Each entity's configuration, by its topic."""
    base = f"robot_agent/{robot_id}"
    entities: dict[tuple[str, str], dict[str, Any]] = {
        ("vacuum", "vacuum"): {
            "name": None,
            "state_topic": f"{base}/state",
            "command_topic": f"{base}/command",
            "send_command_topic": f"{base}/send_command",
            "clean_segments_command_topic": f"{base}/segments",
            "set_fan_speed_topic": f"{base}/fan_speed",
            "fan_speed_list": list(FAN_SPEEDS),
            "supported_features": ["start", "pause", "stop", "return_home", "send_command", "fan_speed"],
        },
        ("sensor", "battery"): {
            "state_topic": f"{base}/battery",
            "device_class": "battery",
            "state_class": "measurement",
            "unit_of_measurement": "%",
        },
        ("sensor", "notice"): {
            "name": "Notice",
            "state_topic": f"{base}/notice",
            "json_attributes_topic": f"{base}/notices",
        },
        ("binary_sensor", "stopped"): {"name": "Emergency stop on", "state_topic": f"{base}/stopped"},
        ("text", "goal"): {"name": "Goal", "command_topic": f"{base}/goal"},
        ("sensor", "reply"): {
            "name": "Reply",
            "state_topic": f"{base}/reply",
            "json_attributes_topic": f"{base}/reading",
        },
        ("sensor", "question"): {
            "name": "Question",
            "state_topic": f"{base}/question",
            "json_attributes_topic": f"{base}/options",
        },
        ("text", "answer"): {"name": "Answer", "command_topic": f"{base}/answer"},
        ("camera", "photo"): {"name": "Photo", "topic": f"{base}/photo"},
        ("image", "map"): {"name": "Map", "image_topic": f"{base}/map", "content_type": "image/png"},
        ("button", "emergency_stop"): {"name": "Emergency stop", "command_topic": f"{base}/emergency_stop"},
        ("button", "dismiss"): {"name": "Dismiss notice", "command_topic": f"{base}/dismiss"},
    }
    device = {"identifiers": [f"robot_agent_{robot_id}"], "name": "Robot vacuum", "manufacturer": "robot_agent"}
    common = {"device": device, "availability_topic": f"{base}/availability"}
    return {
        f"{PREFIX}/{kind}/robot_agent_{robot_id}/{name}/config": {"unique_id": f"robot_agent_{robot_id}_{name}"}
        | config
        | common
        for (kind, name), config in entities.items()
    }


class HomeAssistant:
    """It connects in the background, and again after an outage. Nothing here can clear the emergency stop."""

    def __init__(self, broker: Broker, context: Context) -> None:
        database, self._service, self._call = context.database, context.service, caller(context, OPERATIONS)
        self._id = database.setting("robot_id") or secrets.token_hex(4)
        database.set_setting("robot_id", self._id)
        self._base, self.closing = f"robot_agent/{self._id}", threading.Event()
        self._sent: dict[str, str] = {}
        self._context, self._photo_number, self._map_s = context, 0, 0.0
        self._fan_speed = database.setting("fan_speed") or "normal"
        self._reply: Told = {"status": "done", "message": "No reply"}
        self._client = client = Client(CallbackAPIVersion.VERSION2, f"robot_agent_{self._id}")
        client.username_pw_set(broker.user, broker.password)
        if broker.secure:
            client.tls_set()
        client.will_set(f"{self._base}/availability", "offline", retain=True)
        client.on_connect, client.on_message = self._on_connect, self._on_message
        client.on_connect_fail = lambda *_: log.warning("Can't reach the MQTT broker at %s. Trying again.", broker.host)
        client.connect_async(broker.host, broker.port)

    def run(self) -> None:
        self._client.loop_start()
        while not self.closing.wait(EVERY_S):
            self._report()
            with suppress(InputError):
                self._send_map()
        with suppress(RuntimeError):  # not connected
            self._client.publish(f"{self._base}/availability", "offline", retain=True).wait_for_publish(1)
        self._client.disconnect()
        self._client.loop_stop()

    def _on_connect(self, client: Client, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        if reason.is_failure:
            return log.warning("The MQTT broker refuses: %s. Check the user and ROBOT_AGENT_MQTT_PASSWORD.", reason)
        client.subscribe([(topic, 0) for topic in (f"{PREFIX}/status", *(f"{self._base}/{c}" for c in COMMANDS))])
        self._sent = {}

    def _report(self) -> None:
        status, rooms = self._call("status"), self._service.view.rooms.all
        notices, question = status["notices"], status["question"]
        own = {
            "state": json.dumps(
                {
                    "state": _activity(status, self._service.view.homing),
                    "fan_speed": self._fan_speed,
                    "segments": {str(r.number): r.name for r in rooms},
                }
            ),
            "stopped": "ON" if status["state"] == "stopped" else "OFF",
            "battery": f"{status['battery_percent']:.0f}",
            "notice": notices[-1]["text"][:MAX_STATE_CHARS] if notices else "No notices",
            "notices": json.dumps({"notices": notices}),
            "question": question["text"][:MAX_STATE_CHARS] if question else "No question",
            "options": json.dumps(question or {}),
            "reply": self._reply["message"][:MAX_STATE_CHARS],
            "reading": json.dumps(self._reply),
            "availability": "online",
        }
        for photo in status["job"]["photos"] if status["job"] and self._client.is_connected() else ():
            if photo["number"] > self._photo_number:
                self._photo_number = photo["number"]
                with suppress(InputError):  # not retained, so that pictures of the home don't stay on the broker
                    self._client.publish(
                        f"{self._base}/photo", self._call("sent_photo", number=photo["number"]).content
                    )
        messages = {topic: json.dumps(config) for topic, config in discovery(self._id).items()}
        for topic, payload in (messages | {f"{self._base}/{name}": text for name, text in own.items()}).items():
            if self._sent.get(topic) != payload and self._client.is_connected():
                self._sent[topic] = payload
                self._client.publish(topic, payload, retain=True)

    def _send_map(self) -> None:
        """When it has changed. Like a photo, it is not retained."""
        if time.monotonic() > self._map_s + MAP_EVERY_S and self._client.is_connected():
            self._map_s, plan = time.monotonic(), self._call("home")
            picture = draw_plan(plan, self._service.view.pose) if plan["floor"] else b""
            if picture and self._sent.get("map") != (digest := hashlib.sha256(picture).hexdigest()):
                self._sent["map"] = digest
                self._client.publish(f"{self._base}/map", picture)

    def _on_message(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        if message.topic == f"{PREFIX}/status":
            self._sent = {}
        # A retained command is an old one, and must not start the robot at each reconnection.
        elif not message.retain and len(message.payload) <= MAX_PAYLOAD_BYTES:
            try:
                self._obey(message.topic.rpartition("/")[2], message.payload.decode())
            except InputError as error:
                self._service.notices.add("missed", f"From Home Assistant: {error}")
            except (ValueError, LookupError, TypeError, RecursionError):
                log.warning("Ignored a malformed message on %s.", message.topic)

    def _hear_reply(self, told: Told) -> None:
        self._reply = told
        if told["status"] not in ("done", "answered", "learned"):
            self._service.notices.add("missed", f"From Home Assistant: {told['message']}")

    def _obey(self, topic: str, text: str) -> None:
        call, status = self._call, self._call("status")
        if topic == "emergency_stop":
            call("stop")
        elif topic == "fan_speed":
            self._fan_speed = FAN_SPEEDS[FAN_SPEEDS.index(text)]
            self._context.database.set_setting("fan_speed", text)
        elif topic == "answer":
            call("answer_question", text=text)
        elif topic == "dismiss":
            call("dismiss", number=status["notices"][-1]["number"] if status["notices"] else 0)
        elif topic == "segments":
            names = {str(room.number): room.name for room in self._service.view.rooms.all}
            if not isinstance(wanted := json.loads(text), list) or not wanted:
                raise ValueError
            call(
                "clean_rooms",
                rooms=[names.get(str(number), f"room {number}"[:60]) for number in wanted],
                power=self._fan_speed,
            )
        elif topic != "command":
            hear(self._context, str(json.loads(text)["command"]) if text.startswith("{") else text, self._hear_reply)
        elif text == "start" and status["state"] != "paused":
            call("clean_home", power=self._fan_speed)
        else:
            call({"start": "end_pause", "pause": "pause", "stop": "cancel", "return_to_base": "dock"}[text])


def _activity(status: RobotStatus, homing: bool) -> str:
    if status["state"] == "working":
        return "returning" if homing else "cleaning"
    if status["state"] == "paused":
        return "paused"
    stuck = not status["docked"] and any(notice["kind"] == "stuck" for notice in status["notices"])
    return (
        "error"
        if status["state"] == "stopped" or status["fault"] or stuck
        else "docked"
        if status["docked"]
        else "idle"
    )
