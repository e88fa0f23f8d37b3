"""Which parts of this machine's file system a sandbox shows, and which it covers up."""

import site
import sys
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[3]
_SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64", "nix/store")
# Only these parts of /etc are shown, since a run as root could read every key in the whole.
_SETTINGS = (
    "alternatives",
    "group",
    "hosts",
    "ld.so.cache",
    "localtime",
    "nsswitch.conf",
    "passwd",
    "pki/ca-trust",
    "pki/tls/certs",
    "resolv.conf",
    "ssl/certs",
    "ssl/openssl.cnf",
)
# Debian's Java links to these. Its folder "management" can hold a password, so that is not here.
_JAVA_SETTINGS = ("*.cfg", "*.properties", "security", "jfr", "sdp")
# Only these parts of Python's prefix are shown, since it can be a home folder or a project.
_PREFIX_PARTS = ("bin", "lib", "lib64", "pyvenv.cfg")
_CONDA_CERTIFICATES = ("ssl/cacert.pem", "ssl/cert.pem", "ssl/certs", "ssl/openssl.cnf")


@cache
def toolchain() -> tuple[Path, ...]:
    """The paths that every sandbox shows: the system's programs, this Python and barkup."""
    paths = [
        *(Path("/", name) for name in _SYSTEM),
        *(Path("/etc", name) for name in _SETTINGS),
        *(path for name in _JAVA_SETTINGS for path in Path("/etc").glob(f"java*/{name}")),
        *(Path(each, part) for each in _prefixes() for part in _PREFIX_PARTS + _CONDA_CERTIFICATES),
        *_site_folders(),
        Path(sys.executable),
        PACKAGE,
        PACKAGE.parent / "corpus",
    ]
    return tuple(path for path in paths if path.exists())


@cache
def import_path() -> tuple[Path, ...]:
    """The PYTHONPATH with which a Python in another home folder imports what this one does."""
    found_anyway = {Path(folder).resolve() for folder in site.getsitepackages()}
    wanted = dict.fromkeys([PACKAGE.parent, *(folder.resolve() for folder in _site_folders())])
    return tuple(folder for folder in wanted if folder not in found_anyway)


@cache
def shipped_answers() -> tuple[Path, ...]:
    """Find every copy of the shipped studies, whose solutions the toolchain would show."""
    installed = "lib*/python*/*-packages/barkup/data/studies"
    copies = [PACKAGE / "data/studies", PACKAGE.parent / "studies"]
    copies += [folder / "barkup/data/studies" for folder in _site_folders()]
    for prefix in {*_prefixes(), "/usr", "/usr/local"}:
        copies += Path(prefix).glob(installed)
    return tuple(path for path in copies if path.is_dir())


def arguments(granted: Iterable[Path], secret: Iterable[Path]) -> list[str]:
    """The bubblewrap options that show the toolchain and `granted`, read-only, but no `secret`."""
    wanted = [*toolchain(), *granted]
    secrets = {path.resolve() for path in (*secret, *shipped_answers()) if path.is_dir()}
    # Home, a checkout or the other workspaces can lie under a system folder, as in /usr/src.
    private = {Path.home().resolve(), Path(tempfile.gettempdir()).resolve()}
    if (PACKAGE.parent / "pyproject.toml").exists():
        private.add(PACKAGE.parent)
    shown = dict.fromkeys(filter(Path.is_dir, private), False)
    shown |= dict.fromkeys((path.resolve() for path in wanted), True)
    shown |= dict.fromkeys(secrets, False)

    mounts, covers = [], []
    for path in sorted(shown):
        if shown[path] and not _visible(path.parent, shown):
            mounts += ["--ro-bind", str(path), str(path)]
        elif not shown[path] and _visible(path.parent, shown):
            mounts += ["--tmpfs", str(path)]
            covers += ["--remount-ro", str(path)]
    for link in sorted({link for path in wanted for link in _links(path)}):
        if not _visible(link, shown):
            mounts += ["--symlink", str(link.readlink()), str(link)]
    return mounts + covers


def anonymous(text: str) -> str:
    """Remove from a text the places where this machine keeps barkup and Python."""
    text = text.replace(f"{PACKAGE}/", "barkup/")
    for prefix in sorted(_prefixes(), key=len, reverse=True):
        text = text.replace(f"{prefix}/lib/python", "lib/python")
    return text


def _visible(path: Path, shown: dict[Path, bool]) -> bool:
    """Whether the sandbox shows a path, which the nearest mount at or above it decides."""
    return next((shown[folder] for folder in (path, *path.parents) if folder in shown), False)


def _links(path: Path) -> Iterator[Path]:
    """Yield the symbolic links on the way to a path that exists."""
    for step in (path, *path.parents):
        if step.is_symlink():
            link = step.parent.resolve() / step.name
            yield link
            yield from _links(link.parent / link.readlink())


def _prefixes() -> set[str]:
    return {sys.prefix, sys.exec_prefix, sys.base_prefix, sys.base_exec_prefix}


def _site_folders() -> list[Path]:
    user = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return [Path(folder) for folder in (*user, *site.getsitepackages()) if Path(folder).is_dir()]
