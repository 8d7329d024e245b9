from usage_assets.config.section import Section


class Team(Section, frozen=True):
    source: str | None = None


class Export(Section, frozen=True):
    pass
