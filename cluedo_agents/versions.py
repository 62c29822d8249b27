"""The versions that results are stored with."""

import platform
from functools import cache
from importlib import metadata

_PACKAGES = ("cluedo-rl", "numpy", "numba", "gymnasium", "torch", "stable-baselines3", "sb3-contrib")


def package_versions() -> dict[str, str]:
    """Return the versions of Python and of the libraries that results depend on."""
    return dict(_installed_versions())


@cache  # reading the packages' metadata takes longer than a short match
def _installed_versions() -> dict[str, str]:
    versions = {"environment": "Cluedo-v0", "python": platform.python_version()}
    for package in _PACKAGES:
        try:
            versions[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            continue
    return versions
