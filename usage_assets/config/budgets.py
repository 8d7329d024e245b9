from usage_assets.config.section import Section


class Budgets(Section, frozen=True):
    pass
