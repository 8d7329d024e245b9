from usage_assets.config.section import Section


class Team(Section, frozen=True):
    pass


class Export(Section, frozen=True):
    pass
