"""The Dagster instance in the data folder."""

import pytest

from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.orchestration.instance import damage_explained, open_instance


@pytest.mark.parametrize("kept", ["instance_class:\n  mod", "class: Inst", "run_queue:\n  max"])
def test_settings_that_were_cut_short_get_a_message(tmp_path, kept):
    home = Home(tmp_path)
    home.own("x").parent.mkdir(exist_ok=True)
    open_instance(home).dispose()
    settings = home.dagster / "dagster.yaml"
    settings.write_text("".join(settings.read_text().partition(kept)[:2]))

    with pytest.raises(UserError, match="restore --run-history"), damage_explained(home):
        open_instance(home)
