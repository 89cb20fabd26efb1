"""Writes docs/rules.md from the rules' own words: `python -m tests.tools.docs.rules_page`."""

from pathlib import Path

from idadmin.stores.registry import KINDS

ROOT = Path(__file__).parents[3]
PAGE = ROOT / "docs/rules.md"
INTRODUCTION = """# Rules

One problem is one finding. An error makes `idadmin audit` exit with 1; a warning does not, and its repair always needs
your decision. A slash in a mesh id, an ordinarily deleted node, many versions of one memQL id and a concept of four
segments are all healthy.
"""


def section(rule):
    repair = f"repair: {rule.repair}" if rule.repair else "no repair"
    return (
        f"### {rule.name}\n\n*{rule.severity.capitalize()}; {repair}.* {rule.meaning}\n\n"
        f"- **Harm:** {rule.harm}\n- **Likely writer:** {rule.writer}\n- **Fix:** {rule.fix}\n"
    )


def page():
    blocks = [INTRODUCTION]
    for kind in KINDS:
        blocks.append(f"## In a [{kind.kind}]({kind.kind}.md) store\n")
        blocks += map(section, kind.rules)
    return "\n".join(blocks)


if __name__ == "__main__":
    PAGE.write_text(page())
