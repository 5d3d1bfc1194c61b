"""The repositories that a clone's remotes lead to."""

import re
from typing import NamedTuple

from git_cairn.git.process import Git
from git_cairn.records.format import derive_id


class Endpoint(NamedTuple):
    """One repository behind a remote. A push URL that leads elsewhere, as to a fork, is another."""

    remote: str
    label: str
    """The remote's name or, for such a push URL, a name such as `origin/push`."""
    url: str
    push_url: str | None
    """None if `git push` does not go to this repository."""

    @property
    def address(self) -> str:
        return identify_repository(self.url)


def list_endpoints(git: Git) -> dict[str, Endpoint]:
    """Return the endpoints of every remote, by label."""
    endpoints: dict[str, Endpoint] = {}
    # Git applies `insteadOf`, and lists each remote's fetch URL before its push URLs.
    for remote, url, use in re.findall(
        r"(?m)^(.+)\t(.+) \((fetch|push)\)", git.text("remote", "-v")
    ):
        if use == "fetch":
            endpoints[remote] = Endpoint(remote, remote, url, None)
        elif remote in endpoints and identify_repository(url) == endpoints[remote].address:
            endpoints[remote] = endpoints[remote]._replace(push_url=url)
        else:
            label = f"{remote}/push"
            while label in endpoints:
                label += "-next"
            endpoints[label] = Endpoint(remote, label, url, url)
    return endpoints


def list_destinations(endpoints: dict[str, Endpoint], remote: str) -> list[Endpoint]:
    """Return the repositories that `git push` to this remote reaches."""
    return [end for end in endpoints.values() if end.remote == remote and end.push_url]


def identify_repository(url: str) -> str:
    """Return a hash that is the same for the usual ways to spell one repository's URL."""
    place = url.removeprefix("file://").rstrip("/")
    with_scheme = re.fullmatch(r"(\w+)://(?:([^/]*)@)?(.+)", place)
    like_scp = re.fullmatch(r"(?:([^/]*)@)?([^/:]{2,}):(.+)", place)
    if with_scheme:
        scheme, user, place = with_scheme.groups()
        if scheme in ("http", "https"):
            user = None
    elif like_scp:
        user, host, path = like_scp.groups()
        place = f"{host}/{path}"
    else:
        return derive_id(place)
    # Over SSH, each account but a forge's `git` has repositories of its own.
    account = user if user and user != "git" else ""
    return derive_id(account, place.removesuffix(".git"))
