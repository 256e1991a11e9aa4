"""The built-in networks: where they are kept, and their one pinned download from the makers."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from passerby.errors import InputError

_ZOO = "https://storage.openvinotoolkit.org/repositories/open_model_zoo/2023.0/models_bin/1"


@dataclass(frozen=True, slots=True)
class ModelFile:
    url: str
    sha256: str

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


@dataclass(frozen=True, slots=True)
class Model:
    """The first file is the one to load."""

    job: str
    files: tuple[ModelFile, ...]


def _from_zoo(name: str, xml: str, weights: str) -> tuple[ModelFile, ...]:
    return ModelFile(f"{_ZOO}/{name}/FP16/{name}.xml", xml), ModelFile(f"{_ZOO}/{name}/FP16/{name}.bin", weights)


MODELS = {
    "person-detection-0200": Model(
        "detector",
        _from_zoo(
            "person-detection-0200",
            "6a393e1a58607cf65ff58b437b0aeb0bf6c46a18926e1c5718374c804c419faa",
            "cebd5b36edce228fd7a519b372d824f220466c4c7a0d75bfe22fbb6c5aca4fcd",
        ),
    ),
    "yolox-nano": Model(
        "detector",
        (
            ModelFile(
                "https://github.com/Megvii-BaseDetection/YOLOX/releases/download/0.1.1rc0/yolox_nano.onnx",
                "c789161ed43c8269fcd4e67c67eeeb4e80c622da2eb296a20bc6007bd18a0b7d",
            ),
        ),
    ),
    "reid-0277": Model(
        "embedding",
        _from_zoo(
            "person-reidentification-retail-0277",
            "82039b1bb986231c50345550e59def94e63579998e9cddbd1a312f293eb87729",
            "6bb69e09d07733cc3896b29081d2627f92db7b9aacd50f1a8c3df491cb10f1b7",
        ),
    ),
    "reid-0286": Model(
        "embedding",
        _from_zoo(
            "person-reidentification-retail-0286",
            "cc547e622d8aeabf97938213f68171bf59ac7d01c910ceadfea984aa96e5d1b5",
            "d06beb9e2b2661d42b233f64ef623f3518fc46dc11f6b7dd53cda8962d9d1bd9",
        ),
    ),
    "reid-0287": Model(
        "embedding",
        _from_zoo(
            "person-reidentification-retail-0287",
            "95125bc630208d9a27370b11bd04d220f93f64b60fe4be5bc576e9aebb69603d",
            "8811b3db2f6ebacbf2c05510593783316026ff779d9b048b6ca2581f17baf86c",
        ),
    ),
    "reid-0288": Model(
        "embedding",
        _from_zoo(
            "person-reidentification-retail-0288",
            "0d5021c772e603dce69d9ef2e326ecf0a43234cc8b4c5bb5e8aa566f090bdb51",
            "08e24c2f1dd976ff8e1f667b93db2950ac8db8da09e163e1ca6463b82d1dbc42",
        ),
    ),
}


def models_folder() -> Path:
    own = os.environ.get("PASSERBY_MODELS")
    return Path(own).expanduser().absolute() if own else platformdirs.user_cache_path("passerby") / "models"


def missing_files(name: str) -> list[ModelFile]:
    if name not in MODELS:
        raise InputError(f"there is no model called {name!r}; the models are {', '.join(MODELS)}")
    return [file for file in MODELS[name].files if not (models_folder() / file.name).is_file()]


def model_path(name: str | Path) -> Path:
    """The file to load, downloaded on first use. A folder of the user's own is never added to unasked."""
    if isinstance(name, Path):
        return name
    if (missing := missing_files(name)) and os.environ.get("PASSERBY_MODELS"):
        raise InputError(
            f"{missing[0].name} is not in {models_folder()}, which PASSERBY_MODELS names; "
            f"run `passerby models fetch {name}`, or copy it there from {missing[0].url}"
        )
    fetch(name)
    return models_folder() / MODELS[name].files[0].name


def fetch(name: str) -> None:
    """Download what is missing. A file appears only once it is whole and its checksum is right."""
    for file in missing_files(name):
        _download(file, models_folder())


def _download(file: ModelFile, folder: Path) -> None:
    # These take a tenth of a second to import, and most starts download nothing.
    import pooch
    import requests

    from passerby_workers.adapters.download_bar import DownloadBar

    pooch.get_logger().setLevel("WARNING")
    print(f"Downloading {file.name} to {folder}", file=sys.stderr)
    try:
        with DownloadBar() as bar:
            downloader = pooch.HTTPDownloader(progressbar=bar, timeout=20, chunk_size=65_536)
            pooch.retrieve(file.url, f"sha256:{file.sha256}", file.name, folder, downloader=downloader)
        (folder / file.name).chmod(0o644)  # A service's user may not be the one who fetched.
        return
    except requests.HTTPError as error:
        cause = f"the server answered {error.response.status_code if error.response is not None else 'wrongly'}"
    except requests.exceptions.ChunkedEncodingError:
        cause = "the transfer broke off"
    except requests.RequestException:
        cause = "the server cannot be reached"
    except OSError as error:
        cause = f"{folder} cannot be written: {error.strerror or 'permission denied'}"
    except ValueError:
        cause = "its checksum is wrong"
    raise InputError(
        f"cannot download {file.name}: {cause}. Get it from {file.url} and put it in {folder}, "
        "or set PASSERBY_MODELS to a folder that holds it"
    )
