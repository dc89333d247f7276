# The programs of the Iceberg tests. CONTRIBUTING.md has the command that installs them.
channels: [conda-forge]
dependencies: [pyiceberg, pyarrow, sqlalchemy, seaweedfs]
