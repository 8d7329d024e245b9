from usage_assets.config.section import Section


class Checks(Section, frozen=True):
    pass


class Alerts(Section, frozen=True):
    pass


class Purge(Section, frozen=True):
    pass
