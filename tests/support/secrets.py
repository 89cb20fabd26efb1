"""A secret to plant, and a walk through the pages that looks for it."""

import html
import re
from urllib.parse import parse_qs, urlsplit

from idadmin.content import MASK

SECRET = "hunter2"
FOLLOWED = re.compile(r"/(browse|node|content|download|diff|repair|undo|scan|referrers|journal|findings|search)/")
LINK = re.compile(r'(?:href|hx-get)="([^"#]*)"')


def secret(where):
    return f"Host={where};Password={SECRET}"


def crawl(client, *starts):
    """Follow every link, once for each page and set of parameters. Return the kinds of page that showed a mask."""
    waiting, seen, masked = list(starts), set(), set()
    while waiting:
        url = waiting.pop()
        parts = urlsplit(url)
        query = parse_qs(parts.query)
        if (shape := (parts.path, *query, *query.get("path", ()), *query.get("q", ()))) in seen:
            continue
        seen.add(shape)
        response = client.get(url, follow=True)
        text = response.getvalue().decode()
        assert response.status_code < 500, url
        assert SECRET not in text, url
        if MASK in text:
            masked.update(FOLLOWED.findall(parts.path))
        links = (html.unescape(link) for link in LINK.findall(text) if FOLLOWED.search(link))
        waiting += [link for link in links if link.startswith("/") and not link.startswith("/findings/?")]
    return masked
