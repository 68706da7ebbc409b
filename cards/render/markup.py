"""A paragraph's text to HTML."""

import re
from abc import ABC, abstractmethod
from html import escape
from typing import Any
from urllib.parse import unquote

from markdown_it.token import Token

from cards import limits
from cards.markdown.inline_rules import SPECIAL, inline_tokens
from cards.render import raw_html
from cards.render.embeds import link_label, split_link

_LINE_END = re.compile(r"(?<! ) *+\n\s*")
_ON_ITS_OWN_LINE = ("display_maths", "block_embed")


class InlineRenderer(ABC):
    """Handles what a token says by itself, and leaves the rest to the card around it."""

    html_tags = 0
    """How many the author typed."""

    @abstractmethod
    def formula(self, tex: str, display: bool) -> str: ...

    @abstractmethod
    def embed(self, target: str, part: str, label: str) -> str: ...

    @abstractmethod
    def logseq_block(self, block_id: str, whole: bool) -> str: ...

    @abstractmethod
    def footnote(self, name: str, text: str | None) -> str: ...

    def phrase(self, text: str, env: dict[str, Any]) -> str:
        if not SPECIAL.search(text):
            return escape(text, False)
        tokens = inline_tokens(_LINE_END.sub("\n", text) if "\n" in text else text, env)
        html: list[str] = []
        closers = []
        for index, token in enumerate(tokens):
            kind = token.type
            if kind in ("text", "text_special"):
                html.append(escape(token.content, False))
            elif kind in ("maths", "display_maths"):
                html.append(self.formula(token.content, kind != "maths"))
            elif kind in ("softbreak", "hardbreak"):
                beside = tokens[max(index - 1, 0) : index + 2]
                html.append(" " if any(map(_breaks_line, beside)) else "<br>")
            elif kind == "link_open":
                # A link to another note leads nowhere on a card.
                href = str(token.attrs["href"])
                leads_out = raw_html.LINK.match(href)
                html.append(f'<a href="{escape(href)}">' if leads_out else "")
                closers.append("</a>" if leads_out else "")
            elif kind == "link_close":
                html.append(closers.pop())
            elif token.nesting:
                html.append(f"<{token.tag}>" if token.nesting > 0 else f"</{token.tag}>")
            elif kind == "size":
                width = re.search(r":width (\d+)", token.content)
                if width and html and html[-1].startswith("<img "):
                    html[-1] = f'{html[-1][:-1]} width="{width[1]}">'
            elif kind == "url" and closers:
                html.append(escape(token.content))
            else:
                html.append(self._leaf(token, env))
        return "".join(html)

    def _leaf(self, token: Token, env: dict[str, Any]) -> str:
        content = token.content
        match token.type:
            case "code_inline":
                return f"<code>{escape(content, quote=False)}</code>"
            case "wikilink":
                return self.phrase(link_label(content), env)
            case "label":
                return self.phrase(content, env)
            case "logseq_highlight":
                return f"<mark>{self.phrase(content, env)}</mark>"
            case "url":
                return f'<a href="{escape(content)}">{escape(content)}</a>'
            case "embed":
                return self.embed(*split_link(content))
            case "image":
                return self._linked_file(str(token.attrs["src"]), content)
            case "block_reference" | "block_embed":
                return self.logseq_block(content, token.type == "block_embed")
            case "footnote":
                return self.footnote(content, None)
            case "inline_footnote":
                return self.footnote(content, content)
        if token.tag in ("img", "audio", "video", "source") and content[1] != "/":
            given = raw_html.attributes(content)
            label = "|".join(filter(None, (given.get("alt"), given.get("width"))))
            return self._linked_file(given["src"], label) if given.get("src") else ""
        self.html_tags += 1
        if self.html_tags > limits.HTML_TAGS_PER_CARD:
            raise limits.Refused(f"the card has over {limits.HTML_TAGS_PER_CARD:,} HTML tags")
        if token.tag == "iframe" and (page := raw_html.attributes(content).get("src")):
            return f'<a href="{escape(page)}">{escape(page)}</a>'
        return content

    def _linked_file(self, url: str, label: str) -> str:
        if url.lower().startswith(("http://", "https://", "data:image/")):
            return self.embed(url, "", label)
        name, _, part = url.partition("#")
        return self.embed(unquote(name), unquote(part), label)


def _breaks_line(token: Token) -> bool:
    is_block = token.type == "html" and (token.tag in raw_html.BLOCK_TAGS or token.tag == "br")
    return is_block or token.type in _ON_ITS_OWN_LINE
