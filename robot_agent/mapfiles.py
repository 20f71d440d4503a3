"""A map in either of the forms that people bring: a map_server pair, or Valetudo's JSON."""

import shutil
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from robot_agent.errors import InputError
from robot_agent.files import read_mapping
from robot_agent.gridmap import MAX_IMAGE_BYTES, HomeMap, find_image, read_home_map
from robot_agent.valetudo import is_valetudo, read_valetudo

MAX_JSON_BYTES = 20_000_000
MAX_PACKED_FILES = 50


def read_home(path: Path) -> HomeMap:
    if path.suffix.lower() == ".json" and is_valetudo(content := read_mapping(path, MAX_JSON_BYTES)):
        return read_valetudo(content, path)
    return read_home_map(path)


def unpack_maps(upload: Path, folder: Path) -> dict[str, Path]:
    """The map, and by their names any keep_out and speed masks."""
    if not zipfile.is_zipfile(upload):
        if not is_valetudo(read_mapping(file := Path(shutil.copy(upload, folder / "map.json")), MAX_JSON_BYTES)):
            raise InputError("That is not a Valetudo map. Put a map_server file in a zip, with its image.")
        return {"map": file}
    try:
        with zipfile.ZipFile(upload) as archive:
            members = [each for each in archive.infolist() if not PurePosixPath(each.filename).name.startswith(".")]
            if len(members) > MAX_PACKED_FILES or sum(each.file_size for each in members) > MAX_IMAGE_BYTES:
                raise InputError(f"The zip may hold {MAX_PACKED_FILES} files, of {MAX_IMAGE_BYTES // 10**6} MB in all.")
            for member in (each for each in members if not each.is_dir()):
                (folder / PurePosixPath(member.filename).name).write_bytes(archive.read(member))
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
        raise InputError("The zip is damaged or encrypted.") from None
    found = {path.stem: path for path in folder.iterdir() if path.suffix.lower() in (".yaml", ".yml")}
    masks: dict[str, Path] = {name: found.pop(name) for name in ("keep_out", "speed") if name in found}
    if len(found) != 1:
        raise InputError(
            "The zip must hold one map's YAML file with its image. Masks are keep_out.yaml and speed.yaml."
        )
    for path in (*found.values(), *masks.values()):
        if not find_image(path, str(read_mapping(path).get("image"))).resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{path.name} names an image that isn't in the zip.")
    return {"map": found.popitem()[1], **masks}
