"""Keeping a Delta table that is written often from drowning in small files."""

from deltalake import CommitProperties, DeltaTable, WriterProperties

SMALL_FILES_ALLOWED = 20
# Long enough for any reader of the version before to finish.
REPLACED_FILES_KEPT_HOURS = 24

# Every writer that commits first costs the others one retry.
COMMIT = CommitProperties(max_commit_retries=200)
WRITER = WriterProperties(compression="ZSTD")


def compact(table: DeltaTable, target_bytes: int) -> None:
    """Merge the small files of the table, if there are many."""
    sizes: list[int] = list(table.get_add_actions(flatten=True)["size_bytes"].to_pylist())
    if sum(size < target_bytes / 2 for size in sizes) > SMALL_FILES_ALLOWED:
        table.optimize.compact(
            target_size=target_bytes, writer_properties=WRITER, commit_properties=COMMIT
        )


def vacuum(table: DeltaTable) -> None:
    """Delete files that the log replaced a while ago, and never one that it does not know."""
    table.vacuum(
        REPLACED_FILES_KEPT_HOURS,
        dry_run=False,
        enforce_retention_duration=False,
        commit_properties=COMMIT,
    )
