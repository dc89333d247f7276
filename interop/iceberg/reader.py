"""Reads Iceberg tables for IcebergIT, with pyiceberg or Spark.

Each line of standard input is a JSON request. Results are written as Parquet files, and each
request is acknowledged with the line "ok". A failure ends the process.
"""

import json
import sys
from pathlib import Path

import pyarrow.fs
import pyarrow.parquet


class PyIcebergReader:
    def read_table(self, warehouse, name, tag):
        from pyiceberg.catalog import load_catalog
        from pyiceberg.table import StaticTable

        if "uri" in warehouse:
            table = load_catalog("longview", **warehouse).load_table(("longview", name))
        else:
            # The table's directory leads to its metadata through version-hint.text.
            table = StaticTable.from_metadata(f"{warehouse['warehouse']}/longview/{name}", warehouse)
        return (table.scan().use_ref(tag) if tag else table.scan()).to_arrow()


class SparkReader:
    def __init__(self, jar_directory, warehouse_directory):
        from pyspark.sql import SparkSession

        settings = {
            "spark.master": "local[2]",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.extraClassPath": f"{jar_directory}/*",
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.session.timeZone": "-06:00",
            "spark.sql.catalog.longview": "org.apache.iceberg.spark.SparkCatalog",
            "spark.sql.catalog.longview.type": "jdbc",
            "spark.sql.catalog.longview.uri": f"jdbc:sqlite:{warehouse_directory}/catalog.db",
            "spark.sql.catalog.longview.warehouse": warehouse_directory,
            "spark.sql.catalog.longview.cache-enabled": "false",
        }
        self.session = SparkSession.builder.config(map=settings).getOrCreate()
        self.session.sql("USE longview.longview")

    def read_table(self, warehouse, name, tag):
        return self.run_query(f"SELECT * FROM {name}" + (f" VERSION AS OF '{tag}'" if tag else ""))

    def run_query(self, query):
        return self.session.sql(query).toArrow()


def download_files(warehouse, directory):
    storage = pyarrow.fs.S3FileSystem(
        access_key=warehouse["s3.access-key-id"],
        secret_key=warehouse["s3.secret-access-key"],
        region=warehouse["s3.region"],
        endpoint_override=warehouse["s3.endpoint"],
    )
    source = warehouse["warehouse"].removeprefix("s3://")
    for file in storage.get_file_info(pyarrow.fs.FileSelector(source, recursive=True)):
        if file.is_file:
            with storage.open_input_stream(file.path, compression=None) as stream:
                (directory / file.path.replace("/", "-")).write_bytes(stream.read())


def main():
    reader = SparkReader(*sys.argv[2:]) if sys.argv[1] == "spark" else PyIcebergReader()
    for line in sys.stdin:
        request = json.loads(line)
        output_directory = Path(request["output_directory"])
        if "query" in request:
            rows = reader.run_query(request["query"])
            pyarrow.parquet.write_table(rows, output_directory / "query.parquet")
        elif "tables" in request:
            for name in request["tables"]:
                rows = reader.read_table(request["warehouse"], name, request["tag"])
                pyarrow.parquet.write_table(rows, output_directory / f"{name}.parquet")
        else:
            download_files(request["warehouse"], output_directory)
        print("ok", flush=True)


main()
