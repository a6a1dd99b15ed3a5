import shutil
from urllib.parse import parse_qs

from support import ROOT, query

from tttlab.tracking.address import resolve_address
from tttlab.tracking.browsing import runs_page
from tttlab.tracking.store import Store


def test_a_store_that_cannot_be_written_to_is_ordered_by_the_link_alone(tmp_path):
    shutil.unpack_archive(ROOT / "tests/fixtures/format_1.zip", tmp_path)
    store = Store(resolve_address(str(tmp_path / "mlflow.db")), writing=False)
    refuse = "BEGIN SELECT RAISE(FAIL, 'read-only'); END"  # permissions would not stop root
    query(tmp_path, f"CREATE TRIGGER refuse BEFORE INSERT ON experiment_tags {refuse}")
    options = parse_qs(runs_page(store, store.latest_run().experiment_id).partition("?")[2])
    assert options["orderByKey"] == ["metrics.`exact/second/win`"]  # the run has no exact/win
    assert "viewStateShareKey" not in options
