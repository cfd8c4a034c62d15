import os
import shutil
import sys

import duckdb
import polars as pl
import pyarrow.parquet as pq
import pytest


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """A cluster with its executor in a process of its own, on loopback."""
    if shutil.which("java") is None:
        pytest.skip("needs Java")
    from pyspark.sql import SparkSession

    folder = tmp_path_factory.mktemp("spark")
    os.environ.update(
        SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost", SPARK_SCALA_VERSION="2.13"
    )
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_WORKER_DIR=str(folder))
    os.environ["SPARK_HOME"] = os.path.dirname(sys.modules["pyspark"].__file__)
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": "Asia/Tokyo",
        "spark.sql.warehouse.dir": str(folder),
    }
    session = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()
    session.sparkContext.setLogLevel("ERROR")
    yield session
    session.stop()


class Engine:
    """Gives an Arrow table to an engine as a Parquet file, and brings results back."""

    def __init__(self, name, folder, spark=None):
        self.name, self.folder, self.spark = name, folder, spark

    def lazy(self, table):
        path = str(self.folder / f"{len(list(self.folder.iterdir()))}.parquet")
        pq.write_table(table, path, row_group_size=5000)
        if self.name == "spark":
            return self.spark.read.parquet(path)
        return pl.scan_parquet(path) if self.name == "polars" else duckdb.connect().read_parquet(path)

    def collect(self, lazy):
        if self.name == "spark":
            return lazy.toArrow()
        return lazy.collect().to_arrow() if self.name == "polars" else lazy.to_arrow_table()


@pytest.fixture(params=["duckdb", "polars", pytest.param("spark", marks=pytest.mark.xdist_group("spark"))])
def engine(request, tmp_path):
    return Engine(
        request.param, tmp_path, request.getfixturevalue("spark") if request.param == "spark" else None
    )
