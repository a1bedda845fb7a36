import tomllib

import pytest
import yaml

from spaces_demo.cli import main


def test_the_header_names_the_app_and_the_gradio_that_is_tested(repo_root):
    header = yaml.safe_load((repo_root / "spaces_demo" / "README.md").read_text("utf-8").split("---\n")[1])
    assert header["sdk"] == "gradio" and len(header["short_description"]) <= 60
    assert (repo_root / "spaces_demo" / header["app_file"]).is_file()
    assert f"gradio=={header['sdk_version']}" in (repo_root / "constraints.txt").read_text().splitlines()


def test_the_requirements_are_among_the_projects_own(repo_root):
    project = tomllib.loads((repo_root / "pyproject.toml").read_text())["project"]
    lines = (repo_root / "spaces_demo" / "requirements.txt").read_text().splitlines()
    required = {line for line in lines if not line.startswith(("#", "--", "torch"))}
    pinned = next(
        line for line in (repo_root / "constraints.txt").read_text().splitlines() if line.startswith("torch")
    )
    assert f'{pinned}+cpu; sys_platform == "linux"' in lines
    demo = set(project["optional-dependencies"]["demo"])
    assert demo <= required <= demo | set(project["dependencies"])


def test_a_missing_model_is_one_line(tmp_path, capsys):
    assert main(["--model", str(tmp_path / "nowhere")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith(f"cabot-demo: {tmp_path / 'nowhere'}: no such model folder")


@pytest.mark.parametrize("option", [("--port", "70000"), ("--port", "web"), ("--pace", "nan")])
def test_a_bad_option_is_quoted(option, capsys):
    with pytest.raises(SystemExit):
        main(option)
    assert repr(option[1]) in capsys.readouterr().err
