"""Store a benchmark's rows where the manual's page reads them."""

import os
import platform

import pandas as pd

from biasbook.files.places import data_path


def record(name: str, rows: list[dict]) -> None:
    """Print the rows, and write them with the hardware to `data/benchmarks/NAME.csv`."""
    table = pd.DataFrame(rows)
    print(table.to_string(index=False))
    path = data_path("benchmarks", f"{name}.csv")
    path.parent.mkdir(exist_ok=True)
    hardware = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    table.assign(hardware=hardware).to_csv(path, index=False, float_format="%.4g")
