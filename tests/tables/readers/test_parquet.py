import subprocess
import sys

import pyarrow as pa
from pyarrow import parquet


def test_nanosecond_timestamps_and_long_integers_are_read_without_pandas(tmp_path):
    columns = {
        "seen": pa.array([10**18 + 1, 10**18 + 2, 10**18 + 5], pa.timestamp("ns")),
        "stay": pa.array([10**9] * 3, pa.duration("ns")),
        "patient": [2**60, 2**60 + 1, 2**60],
        "x": [1, 2, 4],
        "y": ["a", "b", "a"],
    }
    parquet.write_table(pa.table(columns), path := tmp_path / "table.parquet")
    program = (
        "import sys, cutline; sys.modules['pandas'] = None;"
        "dataset = cutline.read_dataset(sys.argv[1], 'y', group_by='patient');"
        "print(dataset.features, dataset.group_of_row)"
    )
    output = subprocess.check_output([sys.executable, "-c", program, path], text=True)
    assert output.strip() == "('x',) [0 1 0]"
