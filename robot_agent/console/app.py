"""The HTTP API, made from every operation that has a route, and the page."""

import asyncio
import inspect
import tempfile
from pathlib import Path
from typing import Annotated, Any

from fastapi import Body, FastAPI, Request, Response, WebSocket
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import TypeAdapter
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from typing_extensions import TypedDict

from robot_agent.console.access import COOKIE
from robot_agent.console.live import Live
from robot_agent.errors import InputError
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Download, NotFoundError, Operation, all_operations, model_of
from robot_agent.owner import Owner
from robot_agent.planner.models import Settings
from robot_agent.reports import Answer

YEAR_S = 365 * 86_400


class Health(TypedDict):
    """Always ok."""

    status: str


def make_app(context: Context) -> FastAPI:
    # FastAPI's own documentation pages load from the internet.
    about = "A refusal is 409 and a malformed request 422, each with a `message`."
    app = FastAPI(title="robot_agent", version="1", description=about, docs_url=None, redoc_url=None)
    operations, live = all_operations(), Live(context)
    for operation in operations.values():
        if operation.route:
            _add_route(app, operation, operation.route, context)

    @app.get("/healthz")
    async def health() -> Health:
        return {"status": "ok"}

    @app.post("/api/login")
    async def login(request: Request, response: Response) -> Answer:
        """Turns the token in the Authorization header into a cookie, for a browser."""
        if offered := request.headers.get("authorization", "").removeprefix("Bearer "):
            response.set_cookie(COOKIE, offered, YEAR_S, httponly=True, samesite="strict")
        return {"status": "done"}

    @app.websocket("/api/live")
    async def attend(socket: WebSocket) -> None:
        await live.attend(socket)

    @app.post("/api/private/{name}", include_in_schema=False)
    async def private(name: str, values: dict[str, Any]) -> Response:
        """For the command line. It names files and endpoints, so it always needs the token."""
        if not (operation := operations.get(name)) or not operation.on_robot:
            raise NotFoundError("There is no such operation. Is `serve` of the same version?")
        theirs = context
        if operation.plans:
            theirs = context.with_owner(Owner())
            theirs.settings = (
                TypeAdapter(Settings).validate_python(values.pop("settings", {})).or_else(context.settings)
            )
        return JSONResponse(await _run(operation, theirs, values))

    @app.exception_handler(InputError)
    @app.exception_handler(OSError)
    @app.exception_handler(HTTPException)
    @app.exception_handler(RequestValidationError)
    async def refuse(_: Request, error: Exception) -> Response:
        status, message = 404 if isinstance(error, NotFoundError) else 409, str(error)
        if isinstance(error, HTTPException):
            status, message = error.status_code, error.detail
        if isinstance(error, RequestValidationError):
            faults = (f"{'.'.join(map(str, fault['loc']))[:80]}: {fault['msg']}" for fault in error.errors()[:3])
            status, message = 422, f"Correct the request: {'; '.join(faults)}."
        return JSONResponse({"message": message.encode(errors="replace").decode()}, status)

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


async def _run(operation: Operation, context: Context, values: dict[str, Any]) -> Any:
    """Urgent operations have a pool of their own, so that a stop gets through with every other thread busy."""
    in_thread: Any = asyncio.to_thread if operation.urgent else run_in_threadpool
    return await in_thread(operation.run, context, values)


def _add_route(app: FastAPI, operation: Operation, route: str, context: Context) -> None:
    """Parameters come from the path, and the rest from a POST's JSON or else from the query."""
    method, path = route.split()
    offered = [p for p in operation.parameters if "Path" not in repr(p.annotation)]
    in_body = [p for p in offered if method == "POST" and not operation.upload and f"{{{p.name}}}" not in path]
    taken = [p.replace(default=p.empty) if f"{{{p.name}}}" in path else p for p in offered if p not in in_body]
    taken.append(inspect.Parameter("http", inspect.Parameter.KEYWORD_ONLY, annotation=Request))
    if in_body:
        model = Annotated[model_of(operation.name, in_body), Body()]  # type: ignore[valid-type]
        taken.append(inspect.Parameter("body", inspect.Parameter.KEYWORD_ONLY, annotation=model))

    async def endpoint(http: Request, body: Any = (), **values: Any) -> Any:
        if not operation.upload:
            answer = await _run(operation, context, values | dict(body))
        else:
            with tempfile.NamedTemporaryFile(dir=context.database.folder) as file:
                async for chunk in http.stream():
                    file.write(chunk)
                file.flush()
                answer = await _run(operation, context, values | {operation.upload: file.name})
        if not isinstance(answer, Download):
            return answer
        saving = {"Content-Disposition": f'attachment; filename="{answer.filename}"'} if answer.filename else {}
        return Response(answer.content, headers=saving, media_type=answer.media_type)

    vars(endpoint)["__signature__"] = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in taken])
    binary = {200: {"content": {"*/*": {"schema": {"type": "string", "format": "binary"}}}}}
    how: dict[str, Any] = {"response_model": operation.response}
    if operation.response is Download:
        how = {"response_class": Response, "responses": binary}
    described = inspect.getdoc(operation.function)
    app.add_api_route(f"/api{path}", endpoint, methods=[method], name=operation.name, description=described, **how)
