"""The export as an asset, for a config that names a destination."""

import dagster as dg

from usage_assets.config import Config
from usage_assets.errors import UserError
from usage_assets.ledger.marts import MARTS
from usage_assets.orchestration.assets import GROUP
from usage_assets.orchestration.resources import Warehouse

STEP = "lake_export"


def definitions(config: Config) -> dg.Definitions:
    if not (uri := config.export.uri):
        return dg.Definitions()

    @dg.asset(
        name=STEP,
        deps=["usage_events", *MARTS],
        backfill_policy=dg.BackfillPolicy.single_run(),
        group_name=GROUP,
        kinds={config.export.format},
    )
    def lake_export(warehouse: Warehouse) -> dg.MaterializeResult[None]:
        """Events and marts in the lake. It has no partitions: it finds the changed days itself."""
        from usage_assets.lake.export import export
        from usage_assets.lake.store import Store

        try:
            store = Store.at(uri, config.export.storage_options)
            tables = export(warehouse.home, config, store, config.export.format)
        except UserError as error:
            raise dg.Failure(str(error), allow_retries=False) from None
        written = {f"{table.table}_rows_written": table.rows_written for table in tables}
        return dg.MaterializeResult(metadata={"dagster/uri": store.uri, **written})

    return dg.Definitions(assets=[lake_export])
