import dataclasses
import json
from pathlib import Path

import pytest
from accelerate.commands.config.config_args import load_config_from_file

from cabot_training import cli, load_recipe
from cabot_training.recipe import shipped_recipes
from datasets_etcap.errors import InputError

ROWS = {  # region attention, trajectory attention, action history, the historical vision encoder
    "table3_end_view": ("end_view", False, True, True),
    "table3_all_views": ("all_views", False, True, True),
    "table3_trajectory": ("none", True, True, True),
    "table3_no_pretraining": ("all_views", True, True, True),
    "table3_full": ("all_views", True, True, True),
    "table4_no_history": ("all_views", True, False, False),
    "table4_vision_history": ("all_views", True, False, True),
    "table4_full": ("all_views", True, True, True),
}


def test_the_paper_recipe_has_the_papers_settings():
    recipe = load_recipe("paper")
    keys = ("learning_rate", "backbone_rate", "weight_decay", "clip_norm", "epochs", "schedule", "batch_size")
    assert {stage: [getattr(getattr(recipe, stage), key) for key in keys] for stage in recipe.run} == {
        "detector": [1e-4, 0.1, 1e-4, 0.1, 150, "drop", 32],
        "captioner": [3e-5, 1, 0.05, 0.01, 20, "linear", 32],
        "navigator": [1e-4, 0.1, 1e-4, 0.01, 10, "constant", 32],
    }


@pytest.mark.parametrize("preset", ["paper", "compact"])
def test_each_ablation_sets_its_rows_switches_and_keeps_the_budget(preset):
    for row, switches in ROWS.items():
        recipe, full = (load_recipe(f"ablations/{preset}/{name}") for name in (row, f"{row[:6]}_full"))
        config = recipe.model_config()
        writer, pilot = config.captioner_config, config.navigator_config
        assert recipe.preset == preset
        assert (writer.region_attention, writer.trajectory_attention) == switches[:2]
        assert (pilot.action_history, pilot.history_encoder) == switches[2:]
        own, usual = (getattr(each, recipe.run[-1]) for each in (recipe, full))
        assert dataclasses.replace(own, pretrained=usual.pretrained) == usual
        if preset == "compact":
            assert writer.pretrained_crop_encoder == (row != "table3_no_pretraining")
        elif row.startswith("table3"):
            assert (own.pretrained == "detector") == (row == "table3_full")


def test_imitation_has_the_on_policy_budget():
    recipe = load_recipe("ablations/compact/imitation")
    assert recipe.run == ["navigator"]
    assert (
        dataclasses.replace(recipe.navigator, rounds=recipe.on_policy.rounds, scenes=recipe.on_policy.scenes)
        == recipe.on_policy
    )


def test_no_shipped_recipe_overwrites_another():
    models = {}
    for name in shipped_recipes():
        recipe = load_recipe(name)
        for stage in recipe.run:
            trained = (recipe.model, getattr(recipe, stage))
            assert models.setdefault((recipe.output, stage), trained) == trained, name


def test_accelerate_reads_the_multi_node_config(repo_root):
    config = load_config_from_file(str(repo_root / "training/launch/multi_node.yaml"))
    assert (config.distributed_type, config.num_machines, config.num_processes) == ("MULTI_GPU", 2, 8)


def test_overrides_and_extends_change_only_what_they_name(tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "extends: paper\nnavigator:\n  epochs: '2'\nmixed_precision: no\ndata: ~/x\n"
    )
    recipe = load_recipe(
        tmp_path / "mine.yaml", ["navigator.learning_rate=5e-4", "run=navigator, captioner", "trackers="]
    )
    assert recipe.navigator == dataclasses.replace(
        load_recipe("paper").navigator, epochs=2, learning_rate=5e-4
    )
    assert (recipe.run, recipe.trackers, recipe.mixed_precision) == (["navigator", "captioner"], [], "no")
    assert recipe.data == str(Path.home() / "x")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recipe_saved_on_windows_reads_the_same(tmp_path, encoding):
    (tmp_path / "mine.yaml").write_text("extends: tiny\noutput: café\n", encoding, newline="\r\n")
    assert load_recipe(tmp_path / "mine.yaml") == load_recipe("tiny", ["output=café"])


@pytest.mark.parametrize(
    ("override", "complaint"),
    [
        (
            "navigator.learning_rat=1",
            "unknown key 'navigator.learning_rat'; did you mean 'navigator.learning_rate'?",
        ),
        ("ouput=x", "did you mean 'output'?"),
        ("model.navigator.action_histroy=false", "did you mean 'model.navigator.action_history'?"),
        ("model.navigator.resnet_config.depth=[1]", "did you mean 'model.navigator.resnet_config.depths'?"),
        ("model.detector.backbone_config.depth=[1]", "did you mean 'model.detector.backbone_config.depths'?"),
        ("model.navigator.action_scales=2", "must be a value such as [1.6,"),
        ("model.navigator.action_scales=[a, b, c, d, e]", "model: "),
        ("model.captioner.hidden_size=0", "hidden_size must be a whole number from 1, not 0"),
        ("navigator.batch_size=2.5", "navigator.batch_size must be a whole number above 0, not 2.5"),
        ("navigator.learning_rate=.nan", "must be a number above 0"),
        ("navigator=3", "navigator must be a mapping"),
        ("run=pilot", "run must be one of detector, finder"),
        ("run=[]", "`run` lists no stage"),
        ("seed=99999999999", "seed must be below"),
        ("seed", "an override is key=value"),
    ],
)
def test_a_bad_override_is_refused(override, complaint):
    with pytest.raises(InputError) as refusal:
        load_recipe("tiny", [override])
    assert complaint in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "is a YAML mapping"),
        (b"seed: 1\nseed: 2\n", "line 2: 'seed' is given twice"),
        (b"navigator:\n\tsteps: 2\n", "line 2: "),
        (b"extends: mine.yaml\n", "extends itself"),
        (b"output: caf\xe9\n", "not UTF-8"),
        (b"#" * 100_001, "at most 100,000 bytes"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_named(tmp_path, content, complaint):
    (tmp_path / "mine.yaml").write_bytes(content)
    with pytest.raises(InputError, match=f"mine.yaml: .*{complaint}"):
        load_recipe(tmp_path / "mine.yaml")


def test_the_tiny_recipe_trains_every_compact_stage(data, tmp_path, capsys):
    stages = load_recipe("tiny").run
    overrides = [f"data={data}", f"output={tmp_path}", f"cache={tmp_path / 'cache'}"]
    overrides += [
        f"{stage}.{key}" for stage in stages for key in ("steps=2", "scenes=1", "validation_limit=1")
    ]
    assert cli.main(["tiny", *overrides, "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert {stage: own["steps"] for stage, own in result["stages"].items()} == dict.fromkeys(stages, 2)
    assert (result["model"], result["processes"]) == (str(tmp_path / "cabot"), 1)


def test_the_command_fails_in_one_line_and_writes_nothing(tmp_path, capsys):
    for arguments, complaint in (
        (["tinny"], "tinny: no such recipe"),
        (["tiny", f"data={tmp_path / 'none'}", f"output={tmp_path / 'run'}"], str(tmp_path / "none")),
    ):
        assert cli.main(arguments) == 1
        (line,) = capsys.readouterr().err.splitlines()
        assert line.startswith(f"cabot-train: {complaint}")
    assert not list(tmp_path.iterdir())


def test_ctrl_c_is_one_line(monkeypatch, capsys):
    def interrupt(recipe):
        raise KeyboardInterrupt

    monkeypatch.setattr("cabot_training.run.train", interrupt)
    assert cli.main(["tiny"]) == 130
    assert capsys.readouterr().err == "cabot-train: interrupted\n"
