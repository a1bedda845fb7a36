import csv
import io
import json
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from etcap_metrics import DocumentFrequencies, caption_scores
from explore_and_tell.cli import main
from explore_and_tell.score_files import reading
from explore_and_tell.score_files.tables import table_rows

pytestmark = pytest.mark.filterwarnings("ignore::etcap_metrics.SmallCorpusWarning")

METRICS = "bleu,rouge_l,cider"
COLUMNS = {
    "predictions": ["A red mug, on a café table.\nIt\u2019s small; very.", "", "NA"],
    "references": [["A mug on the café table.", 'A "small" mug'], ["A sofa"], ["NA 12", "[sic] a piano"]],
    "predicted_views": [9, 4, 13],
    "oracle_views": [6, 5, 7],
}
HEADER = ["prediction", "references", "predicted_views", "oracle_views"]
CELLS = list(zip(*COLUMNS.values(), strict=True))
ROWS = [dict(zip(HEADER, cells, strict=True)) for cells in CELLS]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
EPISODE = {"positions": [[4, 0, 2], [3, 0, 2], [2, 1, 1]], "good_positions": [[2, 1, 1]], "oracle_views": 2}


def table(
    header=HEADER, cells=lambda text, references, *views: [text, json.dumps(references), *views], **style
):
    text = io.StringIO()
    csv.writer(text, **style).writerows([header, *(cells(*row) for row in CELLS)])
    return text.getvalue()


LONG = [
    {"Image ID": number / 1 if order else number, "ref_no": order} | row | {"references": text}
    for order in range(2)
    for number, row in enumerate(ROWS)
    for text in row["references"][order : order + 1]
]


def table_of(rows, **style):
    text = io.StringIO()
    csv.writer(text, **style).writerows([rows[0], *(row.values() for row in rows)])
    return text.getvalue()


FORMS = {
    "tuples.csv": table(cells=lambda text, references, *views: [text, tuple(references), *views]),
    "sets.csv": table(cells=lambda text, references, *views: [text, f"{{{str(references)[1:-1]}}}", *views]),
    "long.csv": table_of(LONG),
    "long.json": json.dumps(LONG),
    "decomposed.jsonl": LINES.replace("café table.\\n", unicodedata.normalize("NFD", "café table.\\n")),
    "unmarked.csv": table().encode("utf-16-be"),
    "lines.jsonl": LINES,
    "windows.jsonl": ("\n" + LINES).replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "powershell.txt": LINES.encode("utf-16"),
    "list.json": json.dumps(ROWS, indent=2),
    "wrapped.json": json.dumps({"model": "ours", "samples": ROWS}),
    "columns.json": json.dumps(COLUMNS),
    "plain.csv": table(),
    "excel.csv": ("sep=;\r\n" + table(delimiter=";") + ";;;\r\n\r\n").encode("cp1252"),
    "titled.csv": ("Prediction and references, run 3\n,,,\n" + table()).encode("utf-8-sig"),
    "tabs.tsv": table([" PREDICTION", "References ", "Predicted Views", "oracle-views"], delimiter="\t"),
    "pandas.csv": table(["", *HEADER], lambda text, references, n, m: [0, text, references, n / 1, f"{m:E}"]),
    "wide.csv": table(
        ["oracle_views", "predicted_views", "Prediction", "Reference 1", "ref_2"],
        lambda text, references, predicted, oracle: [f"{oracle},0", predicted, text, *references],
    ),
}


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return str(tmp_path / name)

    return write


@pytest.fixture
def score(capsys):
    def score(*arguments, metrics=METRICS):
        status = main(["score", *arguments, "--metrics", metrics, "--json"])
        output = capsys.readouterr()
        return output.err if status else json.loads(output.out)

    return score


@pytest.mark.parametrize("name", FORMS)
def test_every_way_of_saving_gives_the_same_scores(write, score, name):
    expected = caption_scores(**COLUMNS, metrics=METRICS)
    assert score(write(name, FORMS[name]), "--per-sample") == expected.as_dict(per_sample=True) | {"rows": 3}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "a.csv: has no rows"),
        ("a.csv", "text,truth\na,b\n", "columns prediction and references"),
        ("a.csv", "prediction,reference\n\na,b\nA mug, red,A mug\n", "line 4: has 3 cells under 2 headings"),
        ("a.csv", 'prediction,reference\n"a,b\nc,d\n', "line 2: a quotation mark is unclosed"),
        ("a.csv", "Title\nprediction,reference\na,b\nTotal,\n", "line 4 (row 2): has no references"),
        ("a.csv", "prediction,references\na,b | c\n", "joined with '|'"),
        ("a.csv", "prediction,references\na,b\nc,d|e\n", "line 3: the references seem to be joined with '|'"),
        ("a.csv", 'prediction,reference\na,"b\nc"\n', "joined with '\\n'"),
        ("a.csv", "prediction,references\na,a mug; a cup\n", "joined with ';'"),
        ("a.csv", 'prediction,reference\na,"A mug.,A cup."\n', "joined with ','"),
        ("a.csv", 'prediction,references\na,"[a mug, a cup]"\n', "joined with ','"),
        ("a.tsv", 'prediction\treferences\na\tc("a mug", "a cup")\n', "joined with ','"),
        ("a.json", [{"prediction": "a", "references": '"a mug", "a cup"'}], "joined with ','"),
        ("a.json", [{"prediction": "a", "references": "b | c"}], "joined with '|'"),
        ("a.json", [{"prediction": "a", "references": "b\nc"}], "joined with '\\n'"),
        ("a.csv", "Ref,prediction,reference\nA-1,a mug,a mug\n", "'Ref' seems to hold ids, such as 'A-1'"),
        ("a.csv", "Ref #,prediction,ref_1\nmy kitchen,a,a red mug\n", "'Ref #' seems to hold ids"),
        ("a.csv", "Reference,prediction,truth\n17,a,a red mug\n", "'Reference' seems to hold ids"),
        ("a.json", [{"ref": "x7", "prediction": "a", "references": ["b"]}], "'ref' seems to hold ids"),
        ("a.csv", "prediction,reference\na,b\na,c\nd,e\nf,g\nh,i\n", "line 3: repeats a prediction"),
        ("a.csv", "prediction,reference\na,b\nd,e\na,c\nd,f\n", "line 4: repeats a prediction"),
        ("a.csv", "id,prediction,reference\n1,a,b\n,,c\n", "line 3: has a reference, but no prediction"),
        ("a.csv", "id,image_id,prediction,reference\n1,5,a,b\n2,5,a,c\n", "but other columns differ"),
        ("a.csv", "id,prediction,reference\n1,a,b\n1,a,c\n1,x,d\n", "line 4: id '1' has a row for each"),
        ("a.tsv", 'prediction\treference\n"a\tb\nc\td\ne 5"\tf\n', "line 2: a stray quotation mark"),
        ("a.tsv", 'prediction\tref_1\tref_2\n"a\tb"\tc\n', "line 2: a stray quotation mark"),
        (
            "a.csv",
            'prediction,reference\n"A mug,A cup\nA 12 inch",A disc\n',
            "line 2: a stray quotation mark",
        ),
        ("a.csv", table().encode("utf-16")[:-1], "is not valid text"),
        ("a.csv", "prediction,references\na,('b' 'c')\n", "line 2: references is not valid JSON"),
        ("a.csv", "prediction,references\na,['b' 'c']\n", "line 2: references is not valid JSON"),
        ("a.csv", "prediction,Prediction,reference\na,b,c\n", "more than one prediction"),
        ("a.csv", 'prediction,ref,predicted_views,oracle_views\na,b,"1,000",2\n', "not '1,000'"),
        ("a.xlsx", b"PK\x03\x04", "save it as CSV"),
        ("a.jsonl", LINES.encode() + b"\xff", "line 4: is not valid text"),
        ("a.jsonl", LINES + '{"prediction": \n', "is not valid JSON"),
        (
            "a.jsonl",
            LINES + '{"prediction": "a", "references": ["b"]}',
            "line 4 (row 4): has no predicted_views",
        ),
        ("a.jsonl", '{"prediction": "a", "prediction": "b"}', "has two values"),
        ("a.json", "[" * 100_000, "is not usable JSON"),
        ("a.json", [ROWS[0], ROWS[1] | {"oracle_views": 0}], "a.json, row 2: oracle_views must be"),
        ("a.json", [ROWS[0], ROWS[1] | {"prediction": None}], "row 2: has no prediction"),
        ("a.json", [{"prediction": "a"}], "row 1: has no references"),
        ("a.json", COLUMNS | {"references": [["a"]]}, "row 2: is missing from references"),
        ("a.json", [ROWS[0] | EPISODE], "predicted_views is 9, but there are 3 positions"),
        ("a.json", [{"image_id": 1, "caption": "a"}], "cabot score RESULTS ANNOTATIONS"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_a_bad_file_gets_one_line_with_the_cause(write, score, name, content, message):
    error = score(write(name, content))
    assert name in error and message in error and error.count("\n") == 1


@pytest.mark.parametrize(
    ("content", "references"),
    [
        ('prediction,reference_1\na,"b | c\nd"\n', [["b | c\nd"]]),
        ('{"prediction": "a", "reference": "b\\nc"}', [["b\nc"]]),
        ('{"predictions": ["a", "a"], "references": ["b\\nc", "d"]}', [["b\nc"], ["d"]]),
        ('prediction\treference\na\t("Stop") it says (in red)\n', [['("Stop") it says (in red)']]),
        ('prediction,references\na,[\'It says "x" "y"\']\n', [['It says "x" "y"']]),
        ("id,prediction,reference\n1,a,b\n2,a,c\n", [["b"], ["c"]]),
        ("id,prediction,reference\n1,a,b\n1,a,b\n", [["b"], ["b"]]),
        ("id,model,prediction,ref\n1,x,a,b\n1,x,a,c\n1,y,a,b\n1,y,a,c\n", [["b", "c"], ["b", "c"]]),
        ("id,prediction,ref\n1,It's,b\n1,It\u2019s,c\n", [["b", "c"]]),
        ("prediction,ref\na,b\nc,d\ne,f\ng,h\na,i\n", [["b"], ["d"], ["f"], ["h"], ["i"]]),
        ('prediction,ref\n"A mug, red,\nand 1,000 cups",b\n', [["b"]]),
    ],
)
def test_what_only_resembles_a_fault_is_read(write, content, references):
    assert [
        row.fields["references"] for row in reading.read_rows(Path(write("a.txt", content)))
    ] == references


SENTENCES = st.lists(
    st.sampled_from(["mug", "café", "it's", '"big"', '5"', "red,", "(a)", "1,000", "so;"]),
    min_size=3,
    max_size=6,
).map(" ".join)


@given(
    st.lists(
        st.tuples(SENTENCES, st.lists(SENTENCES, min_size=1, max_size=3, unique=True)), min_size=1, max_size=4
    ),
    st.sampled_from(",;\t"),
    st.sampled_from([json.dumps, list, tuple]),
)
def test_any_table_that_csv_writes_is_read_back(samples, delimiter, spelling):
    listed = [{"prediction": text, "references": spelling(texts)} for text, texts in samples]
    long = [
        {"id": number, "prediction": text, "reference_1": reference}
        for number, (text, texts) in enumerate(samples)
        for reference in texts
    ]
    for rows in (listed, long):
        found = table_rows("a.csv", table_of(rows, delimiter=delimiter))
        assert [(row.fields["prediction"], row.fields["references"]) for row in found] == samples


def test_a_column_that_looks_like_references_is_not_ignored_silently(write, caplog):
    reading.read_rows(Path(write("a.csv", "prediction,reference,ref_id,Reference B\na,b,7,a red mug\n")))
    assert "'Reference B' is not scored" in caplog.text and "ref_id" not in caplog.text


@pytest.mark.parametrize("image", [7.0, "7", "7.0", " 7"])
def test_a_coco_id_may_be_spelt_in_any_way(write, score, image):
    annotations = write("b.json", [{"image_id": 7, "caption": "a mug"}, {"image_id": 70, "caption": "no"}])
    assert (
        score(write("a.json", [{"image_id": image, "caption": "a mug"}]), annotations)["scores"]["rouge_l"]
        == 1
    )


@pytest.mark.parametrize(
    ("image", "message"), [(None, "must be a number or text"), (1e17, "has lost digits")]
)
def test_a_coco_id_that_names_no_image_is_refused(write, score, image, message):
    file = write("a.json", [{"image_id": image, "caption": "a mug"}])
    assert message in score(file, file)


def test_decomposed_accents_match_the_facts(write, score):
    mug = {"category": "mug", "small": True, "colour": "red", "material": None, "shape": None, "parts": []}
    facts = {"objects": [mug | {"category": "pin\u0303ata"}], "relations": []}
    rows = [{"prediction": f"A red {name}.", "facts": facts} for name in ("piñata", "pin\u0303ata")]
    vocabulary = write(
        "words.json",
        {"categories": {"piñata": {"names": ["piñata"], "small": True}}, "colours": {"red": ["red"]}},
    )
    result = score(write("a.json", rows), "--vocabulary", vocabulary, metrics="object_recall")
    assert result["scores"] == {"object_recall": 1}


def test_a_file_past_the_limit_is_refused(write, score, monkeypatch):
    monkeypatch.setattr(reading, "MAX_BYTES", 10)
    assert "larger than the limit" in score(write("a.jsonl", LINES))


def test_coco_results_meet_their_annotations_by_image(write, score):
    results = [{"image_id": image, "caption": text} for image, text in enumerate(COLUMNS["predictions"])]
    listed = enumerate([*COLUMNS["references"], ["An image without a result"]])
    entries = [{"image_id": image, "caption": text} for image, texts in listed for text in texts]
    annotations = write("annotations.json", {"images": [], "annotations": entries[::-1]})
    expected = caption_scores(COLUMNS["predictions"], COLUMNS["references"], metrics=METRICS).scores
    assert score(write("results.json", results), annotations)["scores"] == pytest.approx(expected)
    assert "give the results first" in score(annotations, write("results.json", results))
    stranger = write("results.json", [{"image_id": 9, "caption": "a"}])
    assert "image_id 9: has no references" in score(stranger, annotations)


def test_one_row_gets_caption_navigation_and_grounded_scores(write, score):
    objects = [
        {
            "category": name,
            "small": name == "mug",
            "colour": "red",
            "material": None,
            "shape": None,
            "parts": [],
        }
        for name in ("table", "mug")
    ]
    facts = {"objects": objects, "relations": [[1, "on", 0]]}
    row = EPISODE | {"prediction": "A red mug.", "references": ["A red mug."], "facts": facts}
    result = score(write("a.jsonl", row), metrics="rouge_l,ne,ss,object_recall")
    assert result["scores"] == pytest.approx(
        {"rouge_l": 1, "rouge_l_l": 2 / 3, "ne": 1.5, "ne_l": 3, "object_recall": 0.5}
    )
    assert "needs areas" in result["skipped"]["ss"]


def test_a_score_that_the_rows_cannot_give_is_skipped(write, score):
    assert score(write("a.jsonl", LINES), metrics="ne")["skipped"] == {"ne": "needs rows with positions"}


def test_stored_frequencies_score_a_single_row(write, score, tmp_path):
    DocumentFrequencies.from_references(COLUMNS["references"]).save(tmp_path / "weights.json")
    one = write("one.json", ROWS[0])
    assert "cider" in score(one)["skipped"]
    result = score(one, "--document-frequencies", str(tmp_path / "weights.json"))
    assert result["scores"]["cider"] == pytest.approx(
        caption_scores(**COLUMNS, metrics="cider").samples[0]["cider"]
    )


@pytest.mark.parametrize(
    ("option", "field", "metric"),
    [
        ("--encoder", "images", "is"),
        ("--document-frequencies", "references", "cider"),
        ("--vocabulary", "facts", "object_f1"),
    ],
)
def test_an_option_that_no_score_would_use_is_refused(write, score, option, field, metric):
    given = (option, write("any.json", {}))
    assert f"no row has {field}" in score(write("a.json", EPISODE), *given, metrics=metric)
    whole = EPISODE | ROWS[0] | {"images": ["a.png"], "facts": {"objects": []}}
    assert "--metrics leaves out" in score(write("b.json", whole), *given, metrics="ne")


def test_the_table_scales_all_but_metres(write, capsys):
    row = EPISODE | {"prediction": "A mug.", "references": ["A mug."]}
    assert main(["score", write("a.json", row), "--metrics", "ne,rouge_l"]) == 0
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["ne", "1.50", "3.00"] in lines and ["rouge_l", "100.00", "66.67"] in lines
