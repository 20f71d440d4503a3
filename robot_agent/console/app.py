"""The HTTP API and the page."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response, WebSocket
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from robot_agent.commands.desk import Report, Settings
from robot_agent.console import home_routes, library_routes, robot_routes
from robot_agent.console.door import COOKIE
from robot_agent.console.hub import Hub
from robot_agent.console.live import Live
from robot_agent.errors import InputError
from robot_agent.planner.budget import Budget
from robot_agent.planner.client import Endpoint

YEAR_S = 365 * 86_400


def make_app(hub: Hub) -> FastAPI:
    # FastAPI's own documentation pages load from the internet.
    about = "A refusal is 409 and a malformed request 422, each with a `message`."
    app, live = FastAPI(title="robot_agent", version="1", description=about, docs_url=None, redoc_url=None), Live(hub)
    for module in (robot_routes, home_routes, library_routes):
        app.include_router(module.routes(hub), prefix="/api")

    @app.get("/healthz")
    async def health() -> Report:
        return {"status": "ok"}

    @app.post("/api/login")
    async def login(request: Request, response: Response) -> Report:
        """Turns the token in the Authorization header into a cookie, for a browser."""
        if offered := request.headers.get("authorization", "").removeprefix("Bearer "):
            response.set_cookie(COOKIE, offered, YEAR_S, httponly=True, samesite="strict")
        return {}

    @app.websocket("/api/live")
    async def attend(socket: WebSocket) -> None:
        await live.attend(socket)

    @app.post("/api/private/run", include_in_schema=False)
    def run(request: dict[str, Any]) -> Report:
        """For the command line. It names files and endpoints, so it always needs the token."""
        try:
            out, record, replay = (request[key] and Path(request[key]) for key in ("out", "record", "replay"))
            endpoint, budget = request["endpoint"] and Endpoint(**request["endpoint"]), Budget(**request["budget"])
            settings = Settings(None, endpoint, record, replay, budget, request["onboard_first"])
            if request["goal"] is None:
                return {"job": hub.service.go_on(settings, out)}
            return {
                "job": hub.service.submit(request["goal"], settings, out, if_new="learn" if request["yes"] else None)
            }
        except (KeyError, TypeError):
            raise InputError("The request is malformed. Is `serve` of the same version?") from None

    @app.exception_handler(InputError)
    @app.exception_handler(HTTPException)
    @app.exception_handler(RequestValidationError)
    async def refuse(_: Request, error: Exception) -> Response:
        status, message = (error.status_code, error.detail) if isinstance(error, HTTPException) else (409, str(error))
        if isinstance(error, RequestValidationError):
            faults = (f"{'.'.join(map(str, fault['loc']))[:80]}: {fault['msg']}" for fault in error.errors()[:3])
            status, message = 422, f"Correct the request: {'; '.join(faults)}."
        return JSONResponse({"message": message.encode(errors="replace").decode()}, status)

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app
