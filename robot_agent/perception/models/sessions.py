"""Finds a model, converts it once, and opens it on the best processor that there is."""

import logging
import os
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from robot_agent.cores import usable_cores
from robot_agent.errors import InputError
from robot_agent.files import make_folder
from robot_agent.geometry import Array
from robot_agent.perception.models.weights import Weights

REPOSITORIES = {
    "floor": "timm/resnet18.a1_in1k",
    "names": "facebook/dinov2-small",
    "detector": "facebook/detr-resnet-50",
    "regions": "google/siglip-base-patch16-224",
    "words": "google/siglip-base-patch16-224",
}
# Each download is pinned, since the graphs, thresholds and adapter were made for these very weights.
REVISIONS = {
    "timm/resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "google/siglip-base-patch16-224": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
}
GRAPH_VERSION = 3  # raise it when a network's graph changes, so that the cached one is not used
THREADS = {"detector": 2, "regions": 2}  # the others are too small to gain from a second
PROVIDERS = ("TensorrtExecutionProvider", "CUDAExecutionProvider", "CPUExecutionProvider")
MEAN, SPREAD = np.array([0.485, 0.456, 0.406], np.float32), np.array([0.229, 0.224, 0.225], np.float32)
_opening = threading.Lock()
log = logging.getLogger(__name__)


class NoModelError(InputError):
    """The model isn't here and can't be fetched. A damaged one is a plain InputError."""


def fetch(repository: str, file: str) -> Path:
    """From the folder that ROBOT_AGENT_MODELS names, or else the hub's cache, or else the hub."""
    if folder := os.environ.get("ROBOT_AGENT_MODELS"):
        if not (path := Path(folder, repository, file)).is_file():
            raise NoModelError(f"{path} is missing. Copy it from huggingface.co/{repository}.")
        return path
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    revision = REVISIONS.get(repository)  # none for a model of the user's own choice
    if isinstance(cached := try_to_load_from_cache(repository, file, revision=revision), str):
        return Path(cached)
    log.info("Downloading %s from %s.", file, repository)
    try:
        return Path(hf_hub_download(repository, file, revision=revision))
    except Exception as error:  # the hub's client has many kinds
        raise NoModelError(
            f"Can't download {repository} ({type(error).__name__}). Go online once, or set ROBOT_AGENT_MODELS."
        ) from None


def open_session(path: Path, threads: int = 1, cpu_only: bool = False) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = min(threads, usable_cores()), 3
    options.enable_mem_pattern = False  # it would keep a second copy of the peak
    options.add_session_config_entry("session.force_spinning_stop", "1")
    providers = [name for name in PROVIDERS[-1 if cpu_only else 0 :] if name in onnxruntime.get_available_providers()]
    # TensorRT takes minutes to build an engine for a network, so each is kept.
    settings = [
        {"trt_engine_cache_enable": True, "trt_engine_cache_path": str(cache_folder() / "engines")}
        if name == PROVIDERS[0]
        else {}
        for name in providers
    ]
    try:
        session = onnxruntime.InferenceSession(str(path), options, providers=providers, provider_options=settings)
    except Exception:  # onnxruntime's errors share no base class
        raise InputError(f"{path} is not a whole ONNX model. Delete it, or download it again.") from None
    # A provider that fails to start falls back in silence, so ask the session.
    level = logging.DEBUG if cpu_only else logging.INFO
    log.log(level, "%s runs on %s.", path.name, session.get_providers()[0].removesuffix("ExecutionProvider"))
    return session


def cache_folder() -> Path:
    return make_folder(Path(os.environ.get("ROBOT_AGENT_CACHE") or user_cache_path("robot_agent")))


def open_tokenizer(path: Path) -> Any:
    from tokenizers import Tokenizer

    try:
        loaded = Tokenizer.from_file(str(path))
    except Exception:  # it raises a bare Exception
        raise InputError(f"{path} is cut off or damaged. Delete it, and it will be fetched again.") from None
    # From 1.0, which needs Python 3.11, a tokenizer is compiled before use.
    return loaded.compile() if hasattr(loaded, "compile") else loaded


def network(job: str) -> Any:
    with _opening:
        return _network(job)


def open_ahead(*jobs: str) -> None:
    """In a thread, for a caller that has a second of imports ahead of it. Faults show at the real call."""

    def work() -> None:
        with suppress(InputError):
            for job in (job for job in jobs if _file(job).exists()):
                network(job)

    threading.Thread(target=work).start()


def _file(job: str) -> Path:
    return cache_folder() / f"{job}-{GRAPH_VERSION}" / f"{job}.onnx"


@cache
def _network(job: str) -> Any:
    return open_session(converted(job), THREADS.get(job, 1))


def converted(job: str) -> Path:
    if not (path := _file(job)).exists():
        from robot_agent.perception.models import graph, networks, storage

        weights = weights_for(job)
        log.info("Converting %s, once.", REPOSITORIES[job])
        storage.write_model(path, lambda file: getattr(networks, job)(graph.Graph(weights, file)))
    return path


def weights_for(job: str) -> Weights:
    return Weights(fetch(REPOSITORIES[job], "model.safetensors"))


def as_pixels(image: Array) -> Array:
    return ((image.astype(np.float32) / 255 - MEAN) / SPREAD).transpose(2, 0, 1)[None]
