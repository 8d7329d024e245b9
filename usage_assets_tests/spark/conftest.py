from usage_assets_tests.dashboard.conftest import serve  # noqa: F401
from usage_assets_tests.lake.conftest import s3_port, s3_team, team  # noqa: F401
from usage_assets_tests.spark.engines import stages  # noqa: F401
