"""Rows that come in batches or from an Arrow dataset, and bins that are paged."""

import weakref
from itertools import count

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from scipy import sparse
from support import SAMPLED, bytes_of, frame, grades, squared_error, table

from hedgerow import Classifier, Dataset, InputError, Ranker, Regressor, Rows, cv

X, y = table()


def in_batches(X, y, size=170, **others):
    return [
        Rows(X[at : at + size], y[at : at + size], **{name: of[at : at + size] for name, of in others.items()})
        for at in range(0, len(y), size)
    ]


class Source:
    """It cuts the rows differently on each pass, into arrays that it then writes over."""

    def __init__(self):
        self.sizes = count(100, 13)

    def __iter__(self):
        size = next(self.sizes)
        for at in range(0, len(y), size):
            batch = X[at : at + size].copy(), y[at : at + size].copy()
            yield batch
            batch[0][:] = batch[1][:] = 0


@pytest.mark.parametrize("batches", [in_batches(X, y), Source(), lambda: iter(Source()), [(X[:0], y[:0]), (X, y)]])
def test_any_source_gives_the_model_of_the_whole_table(batches):
    whole = Regressor(**SAMPLED).fit(X, y, eval_set=[(X, y)])
    found = Regressor(**SAMPLED, page_budget=3000).fit(batches, eval_set=[batches])
    assert (bytes_of(found), found.evals_result_) == (bytes_of(whole), whole.evals_result_)
    assert whole.paging_["streamed_pages"] == 0 < found.paging_["streamed_pages"]
    assert found.paging_["moved_bytes"] > found.paging_["file_bytes"] > 0


def test_only_a_few_batches_are_alive_at_once():
    alive, most = [], 0

    def source():
        nonlocal most
        for at in range(0, len(y), 20):
            alive.append(weakref.ref(batch := X[at : at + 20].copy()))
            most = max(most, sum(ref() is not None for ref in alive))
            yield batch, y[at : at + 20]

    Regressor(n_estimators=1).fit(source)
    assert 1 <= most <= 3


def test_batches_take_every_form_and_task():
    rows, labels = frame()
    rows["shop"] = np.repeat(["d", "c", "b", "a"], 150)  # each batch has other names
    names, weights, qid = np.array(["low", "mid", "high"])[grades(labels)], np.arange(600) % 3, np.arange(600) // 30
    for model, features, target, others in [
        (Classifier(**SAMPLED, class_weight="balanced"), rows, names, {"sample_weight": weights}),
        (Regressor(**SAMPLED, tree_method="approx", validation_fraction=0.2), rows, labels, {"base_margin": y}),
        (Regressor(**SAMPLED, objective=squared_error), sparse.csr_array(np.where(X > 1, X, 0)), y, {}),
        (Regressor(**SAMPLED, multi_strategy="multi_output_tree"), X, np.column_stack([y, labels]), {}),
        (Ranker(**SAMPLED), X, grades(y), {"qid": qid}),
    ]:
        whole = bytes_of(model.fit(features, target, **others))
        assert bytes_of(model.set_params(page_budget=0).fit(in_batches(features, target, **others))) == whole


def test_batches_serve_folds_datasets_and_further_rounds():
    model, batches = Regressor(**SAMPLED), in_batches(X, y)
    assert cv(model, batches, folds=2) == cv(model, X, y, folds=2)
    first = model.fit(X, y).model_
    assert bytes_of(model.fit(Dataset(batches, None))) == first.to_bytes()
    assert bytes_of(model.fit(batches, init_model=first)) == bytes_of(model.fit(X, y, init_model=first))


def test_an_arrow_dataset_names_its_targets(tmp_path):
    rows, labels = frame()
    weights = np.arange(600) % 3
    whole = pa.table(rows.assign(label=labels, weight=weights))
    for part in range(3):
        pq.write_table(whole.slice(200 * part, 200), tmp_path / f"{part}.parquet", row_group_size=70)
    dataset = ds.dataset(tmp_path)
    found = Regressor(**SAMPLED).fit(
        dataset, "label", "weight", eval_set=[Rows(dataset, "label", sample_weight="weight")]
    )
    features = dataset.to_table().drop_columns(["label", "weight"])
    assert bytes_of(found) == bytes_of(Regressor(**SAMPLED).fit(features, labels, weights))
    filtered = Regressor(**SAMPLED).fit(dataset.filter(ds.field("weight") > 0), "label", "weight")
    kept = weights > 0
    assert bytes_of(filtered) == bytes_of(Regressor(**SAMPLED).fit(features.filter(kept), labels[kept], weights[kept]))
    with pytest.raises(InputError, match="no column 'lable'"):
        Regressor().fit(dataset, "lable")
    with pytest.raises(InputError, match="to_batches"):
        found.predict(dataset)


def test_the_index_that_pandas_stores_is_no_feature(tmp_path):
    rows = pd.DataFrame({"a": X[:, 0], "y": y}).sort_values("y", ignore_index=True).sample(frac=1, random_state=0)
    rows.to_parquet(tmp_path / "rows.parquet")
    expected = bytes_of(Regressor(n_estimators=3).fit(rows[["a"]], rows.y))
    assert bytes_of(Regressor(n_estimators=3, page_budget=1e3).fit(ds.dataset(tmp_path), "y")) == expected
    assert bytes_of(Regressor(n_estimators=3).fit(pa.table(rows[["a"]]), rows.y)) == expected


def changing(change):
    passes = count()
    return lambda: in_batches(*(change(X, y) if next(passes) > 4 else (X, y)))


@pytest.mark.parametrize(
    ("batches", "message"),
    [
        (iter(in_batches(X, y)), "only once"),
        ([(X, y), X], "from row 600 must be a pair"),
        ([(X[:10], y[:9]), (X[:9], y[:10])], r"X has 10 rows, but y has the shape \(9,\)"),
        ([(X, y), Rows(X, y, sample_weight=y)], "from row 600 has other targets"),
        ([(X, y), (X[:, :4], y)], "4 features"),
        (list, "no rows"),
        (changing(lambda X, y: (X + 1, y)), "same rows on every pass, but it now has other values"),
        (changing(lambda X, y: (X, y + 1)), "same rows on every pass, but it now has other targets"),
        (changing(lambda X, y: (X[:500], y[:500])), "has 500 rows where it had 600"),
    ],
)
def test_bad_batches_are_refused_and_leave_the_earlier_model(batches, message):
    model = Regressor(n_estimators=1).fit(X, y)
    earlier = bytes_of(model)
    with pytest.raises(InputError, match=message):
        model.fit(batches)
    assert bytes_of(model) == earlier


def test_a_sources_own_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        Regressor().fit(changing(lambda X, y: 1 / 0))
    with pytest.raises(InputError, match="cannot be reordered"):
        Ranker().fit(in_batches(X, grades(y), qid=np.arange(600) % 7))
    with pytest.raises(InputError, match="each batch has its own sample_weight"):
        Regressor().fit(in_batches(X, y), sample_weight=y)
