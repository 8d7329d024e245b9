from usage_assets.config.section import Section


class Prices(Section, frozen=True):
    pass
