"""From a working directory to its project: one for a repository and all its worktrees."""

import errno
import os
import re
from pathlib import Path
from typing import NamedTuple

from usage_assets.decoding import storable
from usage_assets.readers import repository_name

_WORKTREE = re.compile(r"[/\\](?:\.claude[/\\]worktrees|\.worktrees)[/\\].*")
_ORIGIN = re.compile(r'^\s*\[remote "origin"\][^[]*?^\s*url\s*=\s*(\S+)', re.MULTILINE)
_DOT = re.compile(r"[/\\]\.(?=[/\\]|$)")
# The Codex app makes a worktree for each thread.
_THREAD_FOLDER = re.compile(r"(?<=[/\\]\.codex[/\\]worktrees[/\\])[^/\\]+[/\\]")
# Agents on Windows spell one folder c:\x, C:/x, /c:/x and \\?\C:\x.
_DRIVE = re.compile(r"(?:[/\\]{2}\?[/\\]|/)?([a-z]:)([/\\].*)", re.IGNORECASE)


class Project(NamedTuple):
    path: str
    # host/owner/name of the origin remote, the same on every machine.
    repository: str | None = None
    is_checkout: bool = False
    # macOS keeps a background job out of Documents and Desktop. A terminal may be let in.
    is_denied: bool = False


def resolve(cwd: str) -> Project:
    # A dot is whichever folder the agent was in, and names none.
    cwd = _DOT.sub("", cwd) or cwd
    if not cwd.strip("./\\") and "." in cwd:
        return Project("unknown")
    if drive := _DRIVE.fullmatch(cwd):
        cwd = drive[1].upper() + drive[2].replace("/", "\\")
    is_denied = False
    try:
        start = Path(cwd)
        for folder in (start, *start.parents) if start.is_absolute() else ():
            # A home folder kept in git would swallow every project that is not.
            if folder != start and folder == Path.home():
                break
            if (folder / ".git").exists():
                return _checkout(folder)
    except OSError as error:
        is_denied = error.errno == errno.EPERM
    except (ValueError, RuntimeError):  # The latter is a loop of links.
        pass
    path = _THREAD_FOLDER.sub("", _WORKTREE.sub("", cwd)).rstrip("/\\") or cwd
    return Project(path, is_denied=is_denied)


def _checkout(folder: Path) -> Project:
    git = folder / ".git"
    if git.is_file():
        git = folder / _read(git).removeprefix("gitdir:").strip()
        if git.parent.name == "worktrees":
            git = git.parent.parent.resolve()
            folder = git.parent if git.name.startswith(".") else git
    origin = _ORIGIN.search(_read(git / "config"))
    repository = repository_name(storable(origin[1]) if origin else None)
    return Project(storable(str(folder)), repository, is_checkout=True)


def _read(path: Path) -> str:
    return os.fsdecode(path.read_bytes()) if path.is_file() else ""
