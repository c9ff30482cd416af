import json
from io import BytesIO

import pandas as pd
import pytest

from scantly import io

DESCRIBED = {"pears": "Fruit, and its trees", "007": "Spies on the screen", "old bikes": None}
FRAME = pd.DataFrame({"name": list(DESCRIBED), "description": list(DESCRIBED.values())})
TABLES = {
    "a.csv": FRAME.to_csv(index=False),
    "semicolons.csv": "Our labels\n\n" + FRAME.to_csv(index=False, sep=";"),
    "index.csv": FRAME.to_csv(),
    "reversed.csv": FRAME.iloc[:, ::-1].to_csv(index=False),
    "numbered.csv": FRAME.assign(colour="red").to_csv(index_label="ID"),
    "bare.csv": FRAME.to_csv(index=False, header=False),
    "bare.txt": FRAME.to_csv(index=False, header=False, sep="\t"),
    "a.jsonl": FRAME.to_json(orient="records", lines=True),
    "a.json": json.dumps(DESCRIBED),
    "a.parquet": FRAME.to_parquet(),
}


@pytest.mark.parametrize("name", TABLES)
def test_names_and_descriptions(write, name):
    assert [*io.read_vocabulary(write(TABLES[name], name)).items()] == [*DESCRIBED.items()]


def test_a_workbook(tmp_path):
    FRAME.to_excel(tmp_path / "a.xlsx", index=False)
    assert io.read_vocabulary(tmp_path / "a.xlsx") == DESCRIBED


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
@pytest.mark.parametrize("start", ["", "\ufeff", "Tags\r\n"])
def test_a_list_of_names(write, name, start):
    names = ["pears", "History, Modern", "NA", "class", "summary", "total"]
    path = write(start + "\r\n".join([names[0], "", *names]), name)
    assert io.read_vocabulary(path) == dict.fromkeys(names)
    assert io.read_vocabulary(write(json.dumps(names))) == dict.fromkeys(names)


def test_annifs_subjects(write):
    a, b = "http://example.org/a", "http://example.org/b"
    tabs = write(f'<{a}>\t"wild" pears\t63.4\n<{b}>\ttitle\n', "a.tsv")
    assert io.read_vocabulary(tabs) == {a: '"wild" pears', b: "title"}
    commas = write(f"uri,notation,label_en,label_fi\n{a},63.4,pears,päärynät\n{b},,bikes,\n")
    assert io.read_vocabulary(commas) == {a: "pears; päärynät", b: "bikes"}


def test_the_labels_column_can_be_named(write):
    path = write("group,name\nfruit,pears\nfruit,plums\n")
    with pytest.raises(io.ReadError, match=r"'fruit' has two descriptions.*`label_column=`"):
        io.read_vocabulary(path)
    assert io.read_vocabulary(path, label_column="Name") == {"pears": None, "plums": None}
    with pytest.raises(io.ReadError, match="no labels"):
        io.read_vocabulary(write("name,description\n"))


@pytest.mark.parametrize("read", [io.read_vocabulary, io.read_rules])
def test_a_stream_is_called_as_the_other_readers_call_it(read):
    with pytest.raises(io.ReadError, match=r"^<stream>: "):
        read(BytesIO(b"name,description\nrye,Bread\nrye,Whisky\n"))
