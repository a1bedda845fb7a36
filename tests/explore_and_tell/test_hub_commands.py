import errno
import os
import shutil
import subprocess
import sys
import sysconfig
from unittest.mock import create_autospec

import pytest
from huggingface_hub import CommitOperationAdd, HfApi

from datasets_etcap.dataset import read_scenes
from explore_and_tell.checkpoint import check_checkpoint


@pytest.fixture
def shipped(tiny_data, tiny_checkpoint, tmp_path, repo_root):
    """A folder laid out like the checkout's etcap/, with the model's code as a link."""
    data = shutil.copytree(tiny_data, tmp_path / "checkout" / "etcap")
    model = shutil.copytree(tiny_checkpoint, data / "cabot")
    (model / "modeling_cabot.py").unlink()
    (model / "modeling_cabot.py").symlink_to(repo_root / "modeling_cabot" / "modeling_cabot.py")
    return data


@pytest.fixture
def sources(shipped):
    return ("--data", shipped, "--model", shipped / "cabot")


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_an_export_stands_alone(cabot_json, sources, shipped, tmp_path):
    out = tmp_path / "my export"
    cabot_json("export", out, *sources)
    assert contents(out / "etcap") == contents(shipped)
    shutil.rmtree(shipped)

    assert not any(path.is_symlink() or path.name == "__pycache__" for path in out.rglob("*"))
    assert len(read_scenes(out / "etcap", "test")) == 5
    check_checkpoint(out / "etcap" / "cabot")
    for name in ("embodied_caption", "embodied_navigation", "scene_grounding"):
        assert (out / "metrics" / name / f"{name}.py").is_file()

    space = out / "space"
    assert (space / "README.md").read_text().startswith("---\n")
    requirements = (space / "requirements.txt").read_text().splitlines()
    assert not [line for line in requirements if line.startswith(("explore", "etcap", "cabot", "-e", "."))]
    # -S leaves out the .pth file of our own installation; third-party libraries come back by their folder.
    script = (
        f"import sys; sys.path.append({sysconfig.get_path('purelib')!r});"
        "from importlib.util import find_spec; from explore_and_tell.resources import DEFAULT_MODEL;"
        "assert all(map(find_spec, ['datasets_etcap', 'etcap_metrics', 'modeling_cabot', 'spaces_demo', 'app']));"
        "print(DEFAULT_MODEL)"
    )
    result = subprocess.run(
        [sys.executable, "-SE", "-c", script], cwd=space, capture_output=True, text=True, check=True
    )
    assert result.stdout.strip() == str(space.resolve() / "etcap" / "cabot")
    check_checkpoint(result.stdout.strip())


def test_exporting_over_the_sources_leaves_them_alone(cabot_json, sources, shipped, monkeypatch):
    before = contents(shipped)
    monkeypatch.chdir(shipped.parent)
    assert cabot_json("export", ".", *sources)["files_written"] > 0
    assert cabot_json("export", ".", *sources)["files_written"] == 0
    assert contents(shipped) == before
    assert (shipped / "cabot" / "modeling_cabot.py").is_symlink()


def test_a_new_export_updates_its_own_files_and_keeps_the_users(cabot_json, sources, shipped, tmp_path):
    out = tmp_path / "out"
    for name in ("gone.txt", "edited.txt"):
        (shipped / name).write_text("old")
    cabot_json("export", out, *sources)
    mine = {"metrics.py": b"1", "metrics/mine.py": b"2", "etcap/notes.txt": b"3", "etcap/edited.txt": b"4"}
    for name, content in mine.items():
        (out / name).write_bytes(content)

    for name in ("gone.txt", "edited.txt"):
        (shipped / name).unlink()
    (shipped / "README.md").write_text("new card")
    cabot_json("export", out, *sources)
    now = contents(out)
    assert now["etcap/README.md"] == b"new card"
    assert "etcap/gone.txt" not in now
    assert {name: now[name] for name in mine} == mine


@pytest.mark.parametrize("name", ["space/app.py", "etcap/README.md", "metrics"])
def test_a_users_file_in_the_way_stops_the_export_before_it_writes(cabot_error, sources, tmp_path, name):
    path = tmp_path / "out" / name
    path.parent.mkdir(parents=True)
    path.write_text("mine")
    assert f"{path}: already exists" in cabot_error("export", tmp_path / "out", *sources)
    assert contents(tmp_path / "out") == {name: b"mine"}


def test_an_export_into_its_own_source_is_refused(cabot_error, sources, shipped):
    assert "lies in one of the folders being exported" in cabot_error("export", shipped / "copy", *sources)


def test_a_full_disk_leaves_no_file(cabot_error, sources, tmp_path, monkeypatch):
    copy = shutil.copyfile

    def until_the_weights(source, target):
        if source.suffix == ".safetensors":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        copy(source, target)

    monkeypatch.setattr(shutil, "copyfile", until_the_weights)
    assert "model.safetensors: No space left" in cabot_error("export", tmp_path / "out", *sources)
    assert contents(tmp_path / "out") == {}


@pytest.fixture
def hub(monkeypatch):
    """A mock of the Hub's client that holds calls to the real one's signatures. Nothing is sent."""
    client = create_autospec(HfApi, instance=True)
    client.list_repo_files.return_value = [".gitattributes", "data/scenes/stale.parquet"]
    monkeypatch.setattr("explore_and_tell.hub.push.HfApi", lambda: client)
    return client


def test_push_uploads_what_export_writes(cabot_json, hub, sources, tmp_path):
    folders = cabot_json("export", tmp_path / "out", *sources)["folders"]
    cabot_json("push", "someone", *sources)

    created = {
        call.args[0]: (call.kwargs["repo_type"], call.kwargs["private"])
        for call in hub.create_repo.mock_calls
    }
    assert created == {
        "someone/etcap": ("dataset", True),
        "someone/cabot": ("model", True),
        "someone/embodied_caption": ("space", True),
        "someone/embodied_navigation": ("space", True),
        "someone/scene_grounding": ("space", True),
        "someone/explore-and-tell": ("space", True),
    }
    assert [call.args[0] for call in hub.create_commit.mock_calls] == list(created)
    for call in hub.create_commit.mock_calls:
        name, operations = call.args
        added = [each for each in operations if isinstance(each, CommitOperationAdd)]
        exported = contents(tmp_path / folders[name.removeprefix("someone/")])
        assert {each.path_in_repo: each.upload_info.size for each in added} == {
            path: len(content) for path, content in exported.items() if not path.startswith("cabot/")
        }
        deleted = [each.path_in_repo for each in operations[len(added) :]]
        assert deleted == ["data/scenes/stale.parquet"] * (name == "someone/etcap")


def test_push_takes_one_part_and_a_dry_run_calls_nothing(cabot_json, hub, sources):
    assert len(cabot_json("push", "someone", "--dry-run", *sources)["repositories"]) == 6
    assert hub.mock_calls == []
    cabot_json("push", "someone", "--only", "model", "--public", *sources, "--data", "not needed")
    hub.create_repo.assert_called_once_with(
        "someone/cabot", repo_type="model", private=False, exist_ok=True, space_sdk=None
    )


def test_a_failed_push_gets_one_line(cabot_error, hub, sources, shipped):
    assert "not the name of a Hub user" in cabot_error("push", "some/one", *sources)
    assert "has no manifest.json" in cabot_error("push", "someone", *sources, "--data", shipped / "data")
    assert hub.mock_calls == []
    hub.create_repo.side_effect = RuntimeError("401 Unauthorized\nInvalid token")
    assert "someone/etcap: the upload failed (401 Unauthorized Invalid token)" in cabot_error(
        "push", "someone", *sources
    )
