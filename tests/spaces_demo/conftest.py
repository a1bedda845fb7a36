import json
import socket
import struct

import pytest
import trimesh

from explore_and_tell import resources
from explore_and_tell.checkpoint import load_cabot
from spaces_demo.crew import Crew
from spaces_demo.server import serve
from spaces_demo.visit import Visit


@pytest.fixture(scope="session")
def cabot():
    return load_cabot(resources.DEFAULT_MODEL)


@pytest.fixture(scope="session")
def crew(cabot):
    return Crew(*cabot)


@pytest.fixture
def visit(crew, tmp_path):
    visit = Visit(crew, tmp_path / "visit")
    visit.choose(0, 0, False)
    return visit


@pytest.fixture(scope="session")
def described(crew, tmp_path_factory):
    """A visit in which CaBOT has flown the first scene. Tests only read it."""
    visit = Visit(crew, tmp_path_factory.mktemp("described"))
    visit.choose(0, 0, False)
    visit.latest_report()
    return visit


@pytest.fixture(scope="module")
def server():
    """The real server, in an environment that asks for a share link and analytics."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_SHARE", "True")
        patch.setenv("GRADIO_ANALYTICS_ENABLED", "True")
        patch.setattr("gradio.networking.setup_tunnel", lambda *_, **__: pytest.fail("it asked for a link"))
        patch.setattr("gradio.analytics._do_analytics_request", lambda *_, **__: pytest.fail("it reported"))
        with serve(resources.DEFAULT_MODEL, None, port, pace=0.0) as running:
            yield running


@pytest.fixture
def write_glb(tmp_path):
    """Writes a red box, or another mesh; `edit` may change its header first."""

    def write(name="box.glb", mesh=None, edit=None):
        if mesh is None:
            mesh = trimesh.creation.box((1, 2, 1))
            mesh.visual.vertex_colors = (220, 10, 10, 255)
        content = trimesh.Scene(mesh).export(file_type="glb")
        if edit:
            end = 20 + int.from_bytes(content[12:16], "little")
            header = json.loads(content[20:end])
            edit(header)
            text = json.dumps(header).encode()
            text += b" " * (-len(text) % 4)
            sizes = struct.pack("<II", 20 + len(text) + len(content) - end, len(text))
            content = content[:8] + sizes + b"JSON" + text + content[end:]
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return write
