"""Hatchling's build hook: compiles the extension and, from the top of the tree, the library.

GPUCRYPT_CONFIGURE   options for configure, such as --with-cuda-archs=90
GPUCRYPT_BUILD       a folder that is already configured, in place of build/wheel
STATIC_LIBCRYPTO     a libcrypto.a to link in, in place of the system's shared one
"""

import importlib.metadata
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SOURCE = Path(__file__).resolve().parents[2]
FETCHED_NVCC = "nvidia/cu13/bin/nvcc"
STABLE_ABI = sys.version_info >= (3, 12)


def require(programs: dict[str, str]) -> None:
    """`programs` has the Debian package of each. configure names a missing library itself."""
    missing = {name: package for name, package in programs.items() if not shutil.which(name)}
    if missing:
        sys.exit(
            f"gpucrypt cannot be built without {', '.join(missing)}. On Debian or Ubuntu: "
            f"apt-get install {' '.join(missing.values())}"
        )


def run(*command: str | Path, folder: Path) -> None:
    if subprocess.run(command, cwd=folder).returncode != 0:
        sys.exit(f"gpucrypt's build failed in {Path(command[0]).name}, for the reason above")


def make(*arguments: str | Path, folder: Path) -> None:
    run("make", f"-j{len(os.sched_getaffinity(0))}", *arguments, folder=folder)


def given_options() -> list[str]:
    return shlex.split(os.environ.get("GPUCRYPT_CONFIGURE", ""))


def lacks_nvcc() -> bool:
    """Whether configure would find none, though nobody has asked it to do without."""
    chosen = ("--without-cuda", "--with-cuda=", "NVCC=")
    return not (
        os.environ.get("GPUCRYPT_BUILD")
        or os.environ.get("NVCC")
        or any(option.startswith(chosen) for option in given_options())
        or shutil.which("nvcc")
        or shutil.which("/usr/local/cuda/bin/nvcc")
    )


def cuda_options() -> list[str]:
    """pip hides warnings, so a build that could use no GPU has to be an error."""
    fetched = importlib.metadata.distributions(name="nvidia-cuda-nvcc") if lacks_nvcc() else []
    return ["--with-cuda", *(f"NVCC={each.locate_file(FETCHED_NVCC)}" for each in fetched)]


def configured_folder() -> Path:
    if given := os.environ.get("GPUCRYPT_BUILD"):
        return Path(given).resolve()
    if not (SOURCE / "configure").exists():
        require({"autoreconf": "autoconf", "automake": "automake", "pkg-config": "pkg-config"})
        run("autoreconf", "--install", folder=SOURCE)
    # Make does not notice that options have changed.
    folder = SOURCE / "build/wheel"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    flags = f"CXXFLAGS={os.environ.get('CXXFLAGS', '-O2')}"
    run("../../configure", flags, *cuda_options(), *given_options(), folder=folder)
    return folder


def build_with_library() -> list[Path]:
    folder = configured_folder()
    shutil.rmtree(folder / "python/bundle", ignore_errors=True)
    make("python-bundle", f"PYTHON={sys.executable}", folder=folder)
    return sorted((folder / "python/bundle").iterdir())


def build_extension_alone() -> list[Path]:
    folder = SOURCE / "python/build"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    make("-f", "../native/extension.mk", f"PYTHON={sys.executable}", "OUT=out", folder=folder)
    return sorted((folder / "out").iterdir())


class Hook(BuildHookInterface):
    def dependencies(self) -> list[str]:
        if not (self.config.get("library") and lacks_nvcc()):
            return []
        return (SOURCE / "scripts/nvcc-requirements.txt").read_text().split()

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        require({"make": "make", shlex.split(os.environ.get("CXX") or "g++")[0]: "g++"})
        files = build_with_library() if self.config.get("library") else build_extension_alone()
        for file in files:
            if version == "editable":
                shutil.copy(file, SOURCE / "python/gpucrypt")
            else:
                build_data["force_include"][str(file)] = f"gpucrypt/{file.name}"
        python = f"cp3{sys.version_info.minor}"
        platform = sysconfig.get_platform().replace("-", "_")
        build_data["tag"] = f"{'cp312-abi3' if STABLE_ABI else f'{python}-{python}'}-{platform}"
        build_data["pure_python"] = False
