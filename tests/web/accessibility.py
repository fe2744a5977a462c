from pathlib import Path

_AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"


def serious_faults(page):
    """What axe-core finds serious or critical in the page as it is now."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{ {_AXE.read_text()}\n}}")
    found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
    return [
        f"{fault['id']}: {node['html'][:200]}"
        for fault in found
        if fault["impact"] in ("serious", "critical")
        for node in fault["nodes"]
    ]
