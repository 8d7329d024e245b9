from usage_assets.stampers import Page, Stamper


def cost_centre() -> Stamper:
    def stamp(page: Page) -> Page:
        return [
            row | {"cost_centre": "retail" if row["project"].endswith("shop") else "general"}
            for row in page
        ]

    return stamp
