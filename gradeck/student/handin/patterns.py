"""What keys and passwords look like, and the names that they are given."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import PurePosixPath

from gradeck.student.handin.protocol import TOKEN

Span = tuple[int, int]

# Issuers' formats, which are secret wherever they stand.
_ISSUED = re.compile(
    rf"""{TOKEN.pattern}
    | A[KS]IA[0-9A-Z]{{16}}\b                                 # Amazon
    | AIza[\w-]{{35}}(?![\w+/-]) | ya29\.[\w-]{{20,}} | GOCSPX-[\w-]{{20,}}     # Google
    | gh[pousr]_[A-Za-z0-9]{{36,}} | github_pat_\w{{40,}} | glpat-[\w-]{{20,}}
    | hf_[A-Za-z0-9]{{34,}} | KGAT_\w{{20,}} | wandb_v1_\w{{20,}}    # Hugging Face, Kaggle, W&B
    | \bsk-(?:[a-z]+-[\w-]{{40,}}|[A-Za-z0-9]{{32,}})         # OpenAI, Anthropic
    | [sr]k_live_\w{{20,}} | xox[abpr]-[\w-]{{20,}}           # Stripe, Slack
    | (?<![\w-])eyJ[\w-]{{10,}}\.eyJ[\w-]{{10,}}\.[\w-]{{10,}}  # a JSON web token
    """,
    re.VERBOSE | re.ASCII,
)
_PRIVATE_KEY = re.compile(r"PRIVATE KEY(?: BLOCK)?-----.{64,8192}?-----END", re.DOTALL)
_KEY_LINE = re.compile(r"(?<!\\)[A-Za-z0-9+/]{20,}")  # spares the n of a \n

# Places in addresses, headers and shell commands where a secret goes.
_PLACES = [
    re.compile(pattern.replace("VALUE", r"""([^\s"'\\${}]{4,})"""), re.ASCII | re.MULTILINE)
    for pattern in (
        r"""://[^\s"'/:@]{0,200}:([^\s"'\\/{}$]{1,200})@""",
        r"://(\w{20,200})@",
        r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]{20,})",
        r"[?&]sig=([\w%]{20,})",
        r"\b(?:Bearer|Basic) (?=[\w.+/=~-]{0,99}[\d=])([\w.+/=~-]{8,})",
        r"""(?: -u| --user) ?["']?[\w.@-]{1,99}:VALUE""",
        r"""\b(?:mysql\w{0,9}|sshpass|login)\b.{0,99}? -p ?["']?VALUE""",
        r"""\b(?:unzip|zip)\b.{0,99}? -P ?["']?VALUE""",
        r"""\becho ["']?([^\s"'\\${}]{4,99})["']? ?\|.{0,99}(?:sudo -S|login)""",
        r"\blogin (?:--?\w{1,20} ){0,3}(?=[\w-]{0,99}\d)([\w-]{12,})",
    )
]
# A name, and then a value. The value is not consumed, as it may be the next name.
_SETTING = re.compile(
    r"""(?:pass|pw|secret|key|token|auth|cred|cookie)\w{0,30}+
    (?= (?:\\?["'])? \]? (?P<sign> [ \t]{0,40}[=:] | \ is:? | (?=\ ) ) [ \t*]{0,40}
        (?: \\?(?P<quote>["'`]) (?P<quoted>[^\n"'`\\]{1,500}) \\?(?P=quote)
          | (?P<bare>[^\s"'`\\,;()\[\]{}=][^\s"'`\\,;()\[\]{}]{0,500}+) (?![(\[{]) ) )""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_RANDOM_WORD = re.compile(
    r"""(?<![^\s"'`])(?:\w{1,12}[_-])?(?=[A-Za-z]*+\d)(?=\d*+[A-Za-z])[A-Za-z0-9]{32,200}(?![^\s"'`])"""
)

# These match a name in snake case, with an underscore at each end.
_SECRET_NAME = re.compile(
    r"pass(word|wd|wort|phrase|code)s?_|_(pwd?|secrets?|credentials?|creds|authorization|cookie)_"
    r"|_(db|user|admin|root|smtp|e?mail|ftp|ssh|my|login)_?pass_"
    r"|(api|access|private|secret|licen[sc]e|auth|login|account|bot|kaggle|wandb|hf|github|openai)"
    r"_?(key|token)s?_"
)
_MAYBE_SECRET_NAME = re.compile(r"_(keys?|token|auth|pass)_")
# Each of those names holds one of these, and so does each call that signs in.
_PART_OF_A_NAME = re.compile(
    r"pw|secret|key|token|cred|auth|cookie|log_?in|sign_?in"
    r"|pass(?!e[sd]\b|ing\b)(?:(?<=\Spass)|\w|\s*[=:])"
)
_ABOUT_A_SECRET = re.compile(r"_(file|path|dir|name|id|url|prompt|label|length|len|pattern|type)_$")
_PLACEHOLDER = re.compile(r"\$[A-Z_a-z]+|\$?\{[^{}]*\}|<[^<>]*>|\[\w+\]|None|True|False")
_SECRET_FILE = re.compile(
    r"(?<![a-z])(secrets?|credentials?|creds|passwords?|token|(api|private).?keys?"
    r"|service.?account)$"
)
_ISSUED_FILE = re.compile(r"kaggle\.json|client_secret.*\.json")

READS_SECRETS = re.compile(
    r"environ\b(?!\[[^]\n]{0,99}\] *=[^=])|getenv|getpass|userdata|dotenv|keyring|netrc|\.env\b"
    r"|passw|secret|credential|api_?key|_token\(|login|kaggle\.json"
    r"|[%!] *(env|set_env|printenv|set|export)\b|!echo.{0,99}\$"
    r"|(input\(|open\(|!(cat|head|type)\b).{0,99}(key|token\b|config|/\.)",
    re.IGNORECASE,
)
"""Code that gets a secret from elsewhere, and so may have printed it."""


def may_hold_a_secret(text: str) -> bool:
    """False only if no name in it can be given one, and nothing in it looks like one."""
    spans = chain(issued_keys(text), likely_secrets(text), random_words(text))
    return bool(_PART_OF_A_NAME.search(text.lower()) or READS_SECRETS.search(text) or any(spans))


def is_secret_name(name: str) -> bool:
    return _is_named(name, _SECRET_NAME)


def is_secret(name: str, value: str) -> bool:
    """Whether a value that is given to this name is a key or password."""
    if len(value) < 4 or _PLACEHOLDER.fullmatch(value):
        return False
    if is_secret_name(name):
        return True
    # A key may be a dictionary's, and a token a word of a text.
    if value.isdigit() or " " in value or not _is_named(name, _MAYBE_SECRET_NAME):
        return False
    is_environment_variable = name.isupper() and "_" in name
    has_digits = sum(map(str.isdigit, value)) > 1
    return is_environment_variable or len(value) >= (
        12 if has_digits else 20 if value.isalnum() else 40
    )


def _is_named(name: str, pattern: re.Pattern[str]) -> bool:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    snake = f"_{'_'.join(words).lower()}_"
    return bool(pattern.search(snake)) and not _ABOUT_A_SECRET.search(snake)


def is_secret_file(path: str) -> bool:
    return is_issued_file(path) or bool(_SECRET_FILE.search(PurePosixPath(path.lower()).stem))


def is_issued_file(path: str) -> bool:
    return bool(_ISSUED_FILE.fullmatch(PurePosixPath(path.lower()).name))


def issued_keys(text: str) -> Iterator[Span]:
    yield from (match.span() for match in _ISSUED.finditer(text))
    for key in _PRIVATE_KEY.finditer(text):
        yield from (line.span() for line in _KEY_LINE.finditer(text, *key.span()))


def likely_secrets(text: str) -> Iterator[Span]:
    """Values that their surroundings show to be secret, in text of any language."""
    for pattern in _PLACES:
        yield from (match.span(1) for match in pattern.finditer(text))
    for match in _SETTING.finditer(text):
        before = text[max(0, match.start() - 200) : match.start()].rpartition("\n")[2]
        name = re.split(r"[^\w-]", before)[-1] + match[0]
        name = f"api_{name}" if before.lower().endswith("api ") else name
        group = "quoted" if match["quoted"] else "bare"
        # In "password must be long" and "password: the user's own", no value follows the name.
        is_value = (
            match["quoted"]
            or "=" in match["sign"]
            or re.search(r"[\d@#$%&]", match[group])
            or re.match(r"\s*(!|%(set_)?env|machine )", before)
            or (match["sign"] and text[match.end(group) : match.end(group) + 1] in "\r\n")
        )
        if is_value and is_secret(name, match[group]):
            yield match.span(group)


def random_words(text: str) -> Iterator[Span]:
    """Long runs of letters and digits that stand alone, as most keys are."""
    return (match.span() for match in _RANDOM_WORD.finditer(text))
