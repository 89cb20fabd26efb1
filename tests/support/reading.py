"""Reads a page as a person would: its text and its links. Also the ids that must survive every link."""

from html.parser import HTMLParser
from urllib.parse import urljoin

AWKWARD_IDS = [
    *(
        "a/b",
        "a//b",
        "..",
        "100%",
        "%2F",
        "a_b",
        "what?x=1&y",
        "#top",
        "a+b c",
        '"it\'s"',
        " padded ",
        "back\\slash",
        "",
    ),
    *("<script>alert(1)</script>", "two\nlines", "cr\r\nlf", "🧭", "\N{RIGHT-TO-LEFT OVERRIDE}gpj.exe"),
]


class Page(HTMLParser):
    """The main part of a response, or all of a fragment."""

    def __init__(self, response, status=200):
        super().__init__()
        assert response.status_code == status, response.text
        self.html = response.text.partition("<main")[2] or response.text
        self.path = response.request["PATH_INFO"]
        self.elements = []
        self._links = []
        self._texts = []
        self._in_link = False
        self.feed(self.html)
        self.text = " ".join("".join(self._texts).split())

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))
        if tag == "a":
            self._links.append([urljoin(self.path, dict(attrs)["href"]), ""])
            self._in_link = True
        elif tag in ("td", "th", "dt", "dd", "p", "div"):
            self._texts.append(" ")

    def handle_endtag(self, tag):
        self._in_link = self._in_link and tag != "a"

    def handle_data(self, data):
        self._texts.append(data)
        if self._in_link:
            self._links[-1][1] += data

    def links(self, label=""):
        """Where the links lead whose text starts with this."""
        return [url for url, text in self._links if text.strip().startswith(label)]

    def link(self, label):
        return self.links(label)[0]

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.elements if attribute in attributes]


def visit(client, url, status=200, **query):
    return Page(client.get(url, query or None, follow=True), status)


def fragment(client, url, status=200, method="get"):
    return Page(getattr(client, method)(url, headers={"HX-Request": "true"}), status)
