import gc
import json
import os
import socket
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from gradio_client import Client, handle_file
from PIL import Image

from datasets_etcap.errors import InputError
from datasets_etcap.simulator import load_scene
from datasets_etcap.simulator.flight import Flight
from explore_and_tell import resources
from spaces_demo import visitors
from spaces_demo.open_model import OpenModel
from spaces_demo.scenes import numbered_scene
from spaces_demo.server import serve
from spaces_demo.steering import STRIDES

SHORT = next(iter(STRIDES))


@pytest.fixture
def connect(server, tmp_path):
    clients = []

    def connect():
        clients.append(Client(server.url, verbose=False, analytics_enabled=False, download_files=tmp_path))
        return clients[-1]

    yield connect
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(Client.close, clients))


def saved_episode(client, choice):
    return json.loads(Path(client.predict(*choice, api_name="/episode_json")).read_text())


def test_it_is_private_by_default(server):
    (listener,) = server.blocks.server.servers[0].sockets
    assert listener.getsockname()[0] == "127.0.0.1"
    assert (server.blocks.share_url, server.blocks.analytics_enabled) == (None, False)


def test_the_first_response_holds_the_opening_scene(server):
    before = len(server.visitors)
    components = httpx.get(f"{server.url}config").json()["components"]
    (watched,) = (each["props"]["value"] for each in components if each["props"].get("elem_id") == "top")
    assert watched.count("data:image/jpeg") == 3  # the view, the map and the filmstrip's first frame
    assert len(server.visitors) == before


def test_the_apis_routes_fly_describe_and_download_the_flight_last_acted_on(connect, described, tmp_path):
    client, choice = connect(), (0, 0, False)
    assert saved_episode(client, choice)["paragraph"] == described.watched.report.paragraph
    cockpit, _ = client.predict(*choice, SHORT, False, api_name="/turn_left")
    assert "view 2 " in cockpit and saved_episode(client, (None, 0, False))["navigator"] == "you"
    assert "You, then CaBOT" in client.predict(*choice, api_name="/hand_over")[1]
    assert "Flown by CaBOT" in client.predict(*choice, api_name="/compare")[1]
    orbit, attention = client.predict(*choice, api_name="/look_inside")
    assert Path(orbit).read_bytes().startswith(b"glTF") and "you, then CaBOT" in attention
    assert "Flown by Still" in client.predict(*choice, "Still", api_name="/watch")
    assert saved_episode(client, choice)["navigator"] == "Still"

    Image.fromarray(described.watched.report.episode.pictures[-1]).save(tmp_path / "view.png")
    assert "From your 1 picture" in client.predict([handle_file(tmp_path / "view.png")], api_name="/caption")
    client.predict("sofa", ["mug"], False, "mug", 0, False, api_name="/compose")
    scene = load_scene(client.predict(None, 0, False, api_name="/scene_json"))
    assert [item.category for item in scene.objects] == ["sofa", "mug"]


def test_episodes_leave_no_flights_or_files_behind(server, connect, monkeypatch):
    # Earlier tests' visitors would otherwise leave during the count, and could hide a leak.
    with monkeypatch.context() as patch:
        patch.setattr(visitors, "IDLE_SECONDS", -1)
        server.visitors.sweep()

    def held():
        gc.collect()
        flights = sum(type(each) is Flight for each in gc.get_objects())
        return flights, len(list(server.visitors.scratch.rglob("*.json")))

    client, counts = connect(), []
    for starts in ([0], [1, 2]):
        for start in starts:
            client.predict(0, start, False, "Still", api_name="/watch")
            saved_episode(client, (0, start, False))
        counts.append(held())
    assert all(after <= before for before, after in zip(*counts, strict=True))


def test_an_idle_visitor_is_released_and_can_carry_on(server, connect):
    client = connect()
    saved_episode(client, (1, 5, False))
    visit = server.visitors.enter(client.session_hash)
    folder, state = visit.folder, weakref.ref(visit)
    server.visitors.sweep()
    assert list(folder.rglob("episode.json"))

    visit.last_seen -= visitors.IDLE_SECONDS + 1
    del visit
    server.visitors.sweep()
    assert client.session_hash not in server.blocks.state_holder
    gc.collect()
    assert (state(), folder.exists()) == (None, False)
    start = numbered_scene(1).task(5, False).start
    assert saved_episode(client, (1, 5, False))["poses"][0] == pytest.approx(list(start))


def test_old_uploads_are_swept_and_a_crowd_displaces_the_longest_unseen(crew, tmp_path):
    released = []
    crowd = visitors.Visitors(crew, OpenModel(), tmp_path, released.append)
    own = crowd.enter("first").folder
    for folder in (own, tmp_path / "old", tmp_path / "new"):
        folder.mkdir()
    (tmp_path / "old file").touch()
    long_ago = time.time() - visitors.STRAY_FILE_SECONDS - 1
    for path in (own, tmp_path / "old", tmp_path / "old file"):
        os.utime(path, (long_ago, long_ago))
    crowd.sweep()
    assert set(tmp_path.iterdir()) == {own, tmp_path / "new"}

    for session in ("second", "first", *map(str, range(visitors.MAX_VISITORS - 1))):
        crowd.enter(session)
    assert (released, len(crowd)) == (["second"], visitors.MAX_VISITORS)


def test_only_uploaded_files_are_read(server, tmp_path):
    private = tmp_path / "private.png"
    private.touch()
    roundabout = server.visitors.scratch / os.path.relpath(private, server.visitors.scratch)
    (endpoint,) = (index for index, fn in server.blocks.fns.items() if fn.api_name == "caption")
    for path in (private, roundabout, f"{server.url}favicon.ico"):
        file = {"path": str(path), "meta": {"_type": "gradio.FileData"}}
        request = {"data": [[file]], "fn_index": endpoint, "session_hash": "stranger"}
        response = httpx.post(f"{server.url}gradio_api/queue/join", json=request)
        assert (response.status_code, "uploaded here" in response.text) == (400, True)
    assert httpx.get(f"{server.url}gradio_api/file={private}").status_code == 403


def test_a_port_in_use_is_one_line_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(InputError, match=f"port {port}"), serve(resources.DEFAULT_MODEL, None, port, 0):
            pass
    assert list(tmp_path.glob("cabot-demo-*")) == []
