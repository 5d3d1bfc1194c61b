"""Sessions whose paths have drive letters and backslashes."""

from types import SimpleNamespace

from git_cairn.sessions import portable_paths
from git_cairn.store.store import Store


def test_a_session_from_windows_leaves_with_no_path_of_that_machine(repo, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, r"C:\Users\Al B")
    files = [r"c:\work\app\src\a.py", r"src\b.py", r"..\other\c.py", r"D:\d.py"]
    session = SimpleNamespace(cwd=r"C:\work\app", files=files)
    with Store.open(str(repo.path)) as store:
        assert portable_paths.list_repository_files(store, session) == ["src/a.py", "src/b.py"]
        rewrite = portable_paths.make_rewriter(store, session)
    assert rewrite(r"see c:/work/app/a.py and C:\\work\\app\\b.py") == "see a.py and b.py"
    assert rewrite(r"C:\Users\Al B\notes and C:/Users/bo/notes") == r"~\notes and ~/notes"
