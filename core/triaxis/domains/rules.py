"""Terms that keep leading to the same domain harden into rules, and soften when they stop."""

from collections.abc import Collection

from triaxis.ledger.domains import Rule

HARD = 0.6
"""The strength from which a rule routes. Four successes in a row reach it."""

_GAIN = 0.25
_KEPT_WHEN_WRONG = 0.7
_FORGOTTEN = 0.2
_MOST = 1000


def learn(rules: dict[str, Rule], asked: Collection[str], answer: Collection[str], domains: list[int]) -> None:
    """Change the rules after one recall.

    Args:
        rules: The table, by term.
        asked: The query's terms.
        answer: The best hit's terms. Only these begin a rule, so a rule never holds a word that was merely asked.
        domains: The best hit's domains, the main one first.
    """
    for term in asked:
        rule = rules.pop(term, None)
        if rule is None:
            if term in answer:
                rules[term] = Rule(domains[0], _GAIN)
        elif rule.domain in domains:
            rules[term] = Rule(rule.domain, rule.strength + _GAIN * (1 - rule.strength))
        elif (strength := rule.strength * _KEPT_WHEN_WRONG) >= _FORGOTTEN:
            rules[term] = Rule(rule.domain, strength)


def strongest(rules: dict[str, Rule]) -> dict[str, Rule]:
    """Return as many rules as a user keeps. Among equals, the latest stay."""
    return dict(sorted(rules.items(), key=lambda item: item[1].strength)[-_MOST:])


def hardened(rules: dict[str, Rule]) -> dict[str, int]:
    """Return where the rules that route lead."""
    return {term: rule.domain for term, rule in rules.items() if rule.strength >= HARD}
