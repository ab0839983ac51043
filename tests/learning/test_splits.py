import numpy as np
import pytest

from shaftwise.learning.dataset import Dataset
from shaftwise.learning.splits import NEVER, Splitter


def folded(table, splitter=None):
    splitter = splitter or Splitter()
    data = Dataset(
        table[list("abc")], table.drop(columns=list("abcdef")), "label", tuple(sorted(set(table["label"])))
    )
    grouping = splitter.grouping(data)
    return grouping, table.assign(fold=splitter.deal(data, grouping))


@pytest.mark.parametrize(("dropped", "held_out"), [([], "specimen"), (["specimen"], "recording")])
def test_groups_stay_whole_and_every_fold_has_every_class(make_table, dropped, held_out):
    grouping, table = folded(make_table().drop(columns=dropped))
    assert grouping.held_out == held_out
    assert table.groupby(held_out)["fold"].nunique().max() == 1
    assert table.groupby("fold")["label"].nunique().tolist() == [3] * 5


def test_a_table_without_groups_is_split_by_row(make_table):
    grouping, table = folded(make_table().drop(columns=["specimen", "recording"]))
    assert (grouping.held_out, grouping.count) == ("row", len(table))


def test_a_class_with_one_specimen_is_split_by_recording_and_the_others_stay_whole(make_table):
    table = make_table()
    table.loc[table["label"] == "worn", "specimen"] = "only"
    grouping, table = folded(table)
    assert (grouping.held_out, grouping.split_by_recording) == ("specimen", ("worn",))
    spread = table.groupby("specimen")["fold"].nunique()
    assert (spread["only"], spread.drop("only").max()) == (5, 1)


def test_a_class_with_one_recording_is_never_scored(make_table):
    table = make_table()
    table.loc[table["label"] == "worn", ["specimen", "recording"]] = "only"
    grouping, table = folded(table)
    assert grouping.unscored == ("worn",)
    assert ((table["fold"] == NEVER) == (table["label"] == "worn")).all()


def test_parts_of_one_file_stay_together(make_table):
    grouping, table = folded(make_table().rename(columns={"specimen": "meta.file"}))
    assert grouping.held_out == "recording"
    assert table.groupby("meta.file")["fold"].nunique().max() == 1


def test_a_chosen_column_is_held_out_a_value_at_a_time(make_table):
    table = make_table().assign(**{"meta.load": np.tile(["0", "50"], 45)})
    grouping, table = folded(table, Splitter(("meta.load",)))
    assert grouping.held_out == "load"
    assert table.groupby("fold")["meta.load"].nunique().tolist() == [1, 1]


def test_folds_follow_the_seed_and_not_the_order_of_the_rows(make_table):
    table = make_table()
    folds = folded(table)[1]["fold"]
    assert folded(table[::-1])[1]["fold"].sort_index().equals(folds)
    assert not folded(table, Splitter(seed=1))[1]["fold"].equals(folds)
