"""What the command line says of stored sessions."""


def listed_ids(repo, *args):
    return [found["id"] for found in repo.json(*args)]


def shown_frames(repo, session):
    return repo.json("session", "show", session, "--max-msgs", 10**6, "--max-chars", 10**9)[
        "frames"
    ]
