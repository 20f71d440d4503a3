import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import settings

for name in ("OPENAI_BASE_URL", "OPENAI_API_KEY", "ROBOT_AGENT_MODEL"):
    os.environ.pop(name, None)
os.environ |= {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
    "ROS_LOCALHOST_ONLY": "1",
}
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_naming_in_passing(request, monkeypatch):
    """It takes half a second a view, so only the tests of it have it."""
    if request.module.__name__ != "test_naming" and "reported_with_photos" not in request.node.name:
        for method in ("_close_view", "_start_scene"):
            monkeypatch.setattr(f"robot_agent.belief.factors.views.ViewFactor.{method}", lambda *_: None)


@pytest.fixture(scope="session")
def vision():
    from robot_agent.perception.models.sessions import REPOSITORIES, NoModelError, converted

    try:
        for job in REPOSITORIES:
            converted(job)
    except NoModelError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def sandbox():
    from robot_agent.library.sandbox import Sandbox

    sandbox = Sandbox()
    yield sandbox
    sandbox.close()


@pytest.fixture(scope="session")
def _mapped_studio(tmp_path_factory):
    from helpers import run

    state = tmp_path_factory.mktemp("studio")
    assert run("map the house", "studio", state)["status"] == "done"
    return state


@pytest.fixture
def studio(_mapped_studio, tmp_path):
    """A state folder that holds a map of the studio."""
    return shutil.copytree(_mapped_studio, tmp_path / "studio")


class ScriptedModel(ThreadingHTTPServer):
    """Plays back `replies`: text, (status, headers, body), or a function of the request. It tests plumbing only."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies, self.requests = [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        replies = self.server.replies
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, str):
            choice = {"index": 0, "message": {"role": "assistant", "content": reply}, "finish_reason": "stop"}
            reply = 200, {}, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 20}}
        status, headers, body = reply
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def model():
    with ScriptedModel() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def context(tmp_path, sandbox, model):

    from robot_agent.library.library import Library
    from robot_agent.operations.context import Context
    from robot_agent.planner.client import Endpoint
    from robot_agent.planner.models import Settings

    context = Context(tmp_path / "state", Settings(Endpoint(model.url, "scripted", "sk-secret-123")))
    context.library = Library(context.database, sandbox)
    return context


@pytest.fixture
def situation(tmp_path):
    rooms = {"kitchen": {"dirt": 0.9, "area": 12}, "den": {"dirt": 0.2, "area": 24}, "bathroom": {"area": 6}}
    content = {
        "clock": "2026-03-02T09:00",
        "battery": 80,
        "rooms": rooms,
        "objects": {"table": "kitchen", "cat": "den"},
    }
    path = tmp_path / "situation.json"
    path.write_text(json.dumps(content))
    return path
