"""The topic cmd_vel, in whichever type its subscriber takes."""

from collections.abc import Callable

from geometry_msgs.msg import Twist, TwistStamped

from robot_agent import messages
from robot_agent.body import Command
from robot_agent.ros.node import Node


class VelocityTopic:
    """One topic has one type. Unless told which, it waits for a subscriber and follows that."""

    def __init__(self, node: Node) -> None:
        self._node, self._stamped = node, node.option("stamped")
        self._publish: Callable[[messages.Fields], None] | None = None

    def send(self, command: Command) -> None:
        self.connect()
        twist, header = messages.twist(command), messages.header(self._node.now_s, "base_link")
        if self._publish:
            self._publish({"header": header, "twist": twist} if self._stamped else twist)

    def connect(self) -> None:
        node = self._node
        if self._stamped == "auto":
            if not (listeners := node.get_subscriptions_info_by_topic(node.resolve_topic_name("cmd_vel"))):
                return
            self._stamped = any(listener.topic_type.endswith("Stamped") for listener in listeners)
        self._publish = self._publish or node.publisher(TwistStamped if self._stamped else Twist, "cmd_vel")
