"""Secrets stay out of a hand-in, and what is marked stays in."""

import ast
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gradeck.samples import notebook
from gradeck.student.handin.protocol import new_token
from gradeck.student.handin.redaction import redact
from grader.errors import SubmissionError

WORK = "def twice(x):\n    return 2 * x\n"
HEX, WORD = "0a1b2c3d4e" * 4, "Tr0ub4dor"
PEM = "-----BEGIN PRIVATE KEY-----\nSECRET\nSECRET\n-----END PRIVATE KEY-----"

WITH_ANY_PASSWORD = [
    'PASSWORD = "SECRET"',
    'größe = "é"; db_pass: str = r"SECRET"',
    'user, pwd = "ada", "SECRET"',
    'password = (\n    "SECRET"\n)',
    'password = f"SECRET"',
    'apiKey = b"SECRET"',
    'wandb.login(key="SECRET")',
    'k = "SECRET"\nwandb.login(key=k)',
    'smtp.login("ada@example.org", "SECRET")',
    'requests.get(url, auth=("ada", "SECRET"))',
    'os.environ["KAGGLE_KEY"] = "SECRET"',
    'os.environ.setdefault("COMET_TOKEN", "SECRET")',
    'os.environ.update({"HF_TOKEN": "SECRET"})',
    'key = os.getenv("API_KEY", "SECRET")',
    'key = os.getenv("A") or "none"; password = os.getenv("B") or "SECRET"',
    'create_engine("postgresql://ada:SECRET@db.invalid/x")',
    'create_engine(f"postgresql://ada:SECRET@{host}/x")',
    'os.system("mysql -u ada -pSECRET")',
    'def connect(password="SECRET"):\n    return db.connect(password=password)',
    'def go(user, password):\n    ftp.login(user, password)\nprint(go("ada", "SECRET"))',
    'def train(x):\n    wandb.login(key="SECRET")\n    return x',
    'API_KEY = "SECRET"\ndef f():\n  if not API_KEY: raise E\n  return A(api_key=API_KEY)',
    'CFG = {"lr": 1, "api_key": "SECRET"}\ndef rate():\n    return CFG["lr"] + CFG.get("lr")',
    'CFG = dict(lr=1, password="SECRET")\ndef rate():\n    return CFG["lr"]',
    'class Config:\n    lr = 1\n    password = "SECRET"\ndef rate():\n    return Config.lr',
    'password = "SECRET"\ndef strength(password):\n    return len(set(password))',
    'def get_hf_token():\n    return "SECRET"\nlogin(get_hf_token())',
    'from roboflow import R\nAPI_KEY = "SECRET"\ndef data():\n    return R(API_KEY).load()',
    "# my password: SECRET",
    '"""The password is SECRET\n"""',
    'password = "SECRET"\ndef broken(:',
    "%env KAGGLE_KEY=SECRET",
    "%env KAGGLE_KEY SECRET",
    "%set_env DB_PASSWORD=SECRET",
    "!export OPENAI_API_KEY='SECRET'",
    "!curl -u ada:SECRET https://example.invalid",
    "!huggingface-cli login --password SECRET",
    "!sshpass -p SECRET ssh ada@example.invalid",
    """!echo '{"username":"ada","password":"SECRET"}' > a.json""",
    "!pip install --index-url https://ada:SECRET@example.invalid x",
]
WITH_A_LONG_KEY = [
    "!wandb login SECRET",
    "!ngrok config add-authtoken SECRET",
    """!echo '{"username":"ada","key":"SECRET"}' > kaggle.json""",
    'headers = {"Authorization": "Bearer SECRET"}',
    'get("https://example.invalid/?q=1&appkey=0&key=SECRET")',
    'x = "SECRET"',
    "# SECRET",
]
CASES = [
    *((line, secret) for line in WITH_ANY_PASSWORD for secret in (WORD, "swordfish")),
    *((line, HEX) for line in WITH_A_LONG_KEY),
    ("%env GRADECK_TOKEN=SECRET", new_token()),
    ("def f():\n    return g('SECRET')", "hf_" + "aB3" * 12),
    ("Client('SECRET')", "sk-proj-" + "aB3_" * 12),
    ("!git clone https://SECRET@example.org/a", "ghp_" + "aB3" * 12),
    ('PASSWORD = "SECRET"', "correct horse's {battery} \\\" staple"),
    (f'key = """{PEM}"""', "Ab1/" * 16),
]


def redacted(**files):
    named = {name.replace("_", "."): text.encode() for name, text in files.items()}
    return {path: content.decode() for path, content in redact(named)[0].items()}


def with_output(source, output, **metadata):
    whole = json.loads(notebook(source))
    whole["cells"][0]["outputs"] = [
        {"output_type": "stream", "name": "stdout", "text": output.splitlines(True)},
        {"output_type": "display_data", "metadata": {}, "data": {"image/png": "AAAA"}},
    ]
    return json.dumps({**whole, "metadata": metadata})


@pytest.mark.parametrize(("line", "secret"), CASES, ids=range(len(CASES)))
def test_a_secret_in_code_is_blanked_and_nothing_else(line, secret):
    source = f"{line.replace('SECRET', secret)}\n{WORK}"
    expected = source.replace(secret, "x" * len(secret))
    if "Authorization" in line:
        expected = expected.replace("Bearer ", "x" * 7)
    assert redacted(a_py=source) == {"a.py": expected}
    assert redacted(b_ipynb=notebook(source)) == {"b.ipynb": notebook(expected)}
    assert redacted(a_py=expected) == {"a.py": expected}


@pytest.mark.parametrize(
    "source",
    [
        'pad_token = "<pad>"; secret = "cat"; rows.sort(key="name")',
        'def check(p):\n    password = "hunter22"\n    return p == password',
        'PASSWORD = "hunter22"\ndef login(user, p):\n    return p == PASSWORD',
        'SECRET_KEY = "lemon"\ndef encrypt(text, key=SECRET_KEY):\n    return shift(text, key)',
        f'KEY = "{HEX}"\ndef sign(m):\n    return hmac.new(KEY.encode(), m).hexdigest()',
        'U = {"ada": {"password": "hunter22"}}\ndef ok(u, p):\n    return U[u]["password"] == p',
        'def setup(secret):\n    global S\n    S = secret\nsetup("lemon")\ndef f(): return S',
        'MODE_KEY = "fast"\nif MODE_KEY == "fast":\n    def f(): return 1',
        'CFG = {}\nCFG["secret"] = "lemon"\ndef f():\n    return CFG["secret"]',
        'CFG = {}\nCFG.update(secret="lemon")\ndef f():\n    return CFG["secret"]',
        'class A:\n  def __init__(self): self.secret = "lemon"\n  def f(self): return self.secret',
        'def digest():\n    return hashlib.scrypt(password=b"hunter22")',
        'password = "hunter22"\nassert strength(password) == 3',
        'EOS_TOKEN = "endoftext"\ndef f(s):\n    return s + EOS_TOKEN\ndef broken(:',
        'password = input("Password: "); name = "Ada Lovelace"',
        'token = os.environ["HF_TOKEN"]; api_key = userdata.get("OPENAI_API_KEY")',
        'print(f"password={password} {f(api_key=my_own_key1)}")',
        "def f(password: str, token=default_token_1):\n    if password: return other_thing2",
        "# forward pass: 12ms\n# the password must be long\n%time f(password=typed)",
        'MAX_TOKENS = 4096; N_KEY = 1024; log(key="mlp/embeddings/summary")',
        "!git checkout main\n!kaggle datasets download -p data $KAGGLE_KEY",
        'db = sqlite3.connect("grades.db"); password_file = "a.txt"',
    ],
)
def test_what_is_marked_or_only_sounds_secret_is_untouched(source):
    for files in ({"a.py": source.encode()}, {"b.ipynb": notebook(source).encode()}):
        assert redact(files)[0] == files


@pytest.mark.parametrize(
    "source",
    [
        "print(getpass.getpass())",
        "k = userdata.get('K')\nk",
        "%env",
        "!cat ~/.kaggle/kaggle.json",
        "print(os.environ['K'])",
        "pw = 'swordfish'\nprint(pw[::-1], pw)",
        "%%bash\nexport DB_PASSWORD=swordfish",
        "%%writefile .env\nAPI_KEY=swordfish",
    ],
)
def test_a_notebook_that_handles_secrets_keeps_only_its_pictures(source):
    before = with_output(source, "swordfish\n", widgets={"value": "swordfish"}, kernelspec={})
    files, notes = redact({"a.ipynb": before.encode()})
    after = json.loads(files["a.ipynb"])
    assert b"swordfish" not in files["a.ipynb"] and "printed output" in notes[-1]
    assert after["cells"][0]["outputs"] == json.loads(before)["cells"][0]["outputs"][1:]
    assert after["metadata"] == {"kernelspec": {}}


@pytest.mark.parametrize("output", [f"password: {WORD}", f"{{'db_password': '{WORD}'}}", HEX])
def test_other_notebooks_lose_only_the_secret(output):
    plain = with_output("show()", "loss 0.25\n", id=HEX)
    assert redacted(a_ipynb=plain) == {"a.ipynb": plain}
    after = redacted(a_ipynb=with_output("show()", f"loss 0.25\n{output}\n", env={"API_KEY": WORD}))
    assert "loss 0.25" in after["a.ipynb"]
    assert WORD not in after["a.ipynb"] and HEX not in after["a.ipynb"]


def test_a_secret_goes_from_every_file_that_repeats_it():
    after = redacted(a_py=f"password = '{WORD}'", b_ipynb=with_output("a.show()", f"use {WORD}."))
    assert WORD not in str(after)


def test_an_imported_file_of_secrets_is_blanked_so_that_the_import_still_works():
    after = redacted(credentials_py=f"W = '{WORD}'", a_py=f"from credentials import W\n{WORK}")
    assert after["credentials.py"] == "W = 'xxxxxxxxx'"


def test_data_keeps_what_the_functions_read():
    code = """
def common(p): return p in open(f"{HERE}/passwords.txt").read()
def rate(): return json.load(open("config.json"))["lr"]
def ok(p): return json.load(open("user.json"))["password"] == p
login(open("token.txt").read(), open("setup.txt"))
"""
    kept = {"passwords_txt": "password=abc123", "user_json": '{"password": "hunter22"}'}
    after = redacted(
        a_py=code,
        config_json=f'{{"lr": 1, "api_key": "{WORD}"}}',
        token_txt=WORD,
        setup_txt="PASSWORD=swordfish",
        **kept,
    )
    assert after == {
        **{name.replace("_", "."): text for name, text in kept.items()},
        "a.py": code,
        "config.json": '{"lr": 1, "api_key": "xxxxxxxxx"}',
        "setup.txt": "PASSWORD=xxxxxxxxx",
    }


def test_long_tables_are_searched_and_endless_work_is_refused():
    table = {"a.py": b"WORDS = [" + b"'word'," * 5000 + b"]\n" + b"print(WORDS)\n" * 1000}
    assert redact(table) == (table, [])
    with pytest.raises(SubmissionError, match="too much code"):
        redact({"a.py": b"x = 1\n" * 400_000})


def test_the_courses_own_files_are_untouched():
    root = Path(__file__).parents[3]
    paths = [*root.glob("solutions/*.py"), *root.glob("exercises/*.py")]
    files = {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
    assert files and redact(files) == (files, [])


@given(
    st.lists(
        st.sampled_from(
            [line for line in WITH_ANY_PASSWORD if line[0] not in "!%" and "broken" not in line]
        ),
        max_size=5,
    ),
    st.text("abc19 $%@:/=#é", min_size=4),
    st.sampled_from(["\n", "\r\n"]),
)
def test_blanking_changes_no_structure(lines, secret, newline):
    source = "\n".join(line for line in lines if 'b"' not in line).replace("SECRET", secret)
    source = source.replace("\n", newline)
    before, after = (ast.walk(ast.parse(text)) for text in (source, redacted(a_py=source)["a.py"]))
    assert [(type(n), getattr(n, "id", 0)) for n in before] == [
        (type(n), getattr(n, "id", 0)) for n in after
    ]


def test_a_variable_that_is_a_task_keeps_its_value():
    files = {"hw.py": b'password = "correct-Horse-42-battery"\n'}
    assert redact(files)[0] != files
    assert redact(files, lambda: ["password"])[0] == files


def test_a_file_that_holds_just_a_key_is_blanked():
    code = f'wandb.login(key=open("wandb.txt").read())\nk = open("key.txt").read()\n{WORK}'
    files = {"a.py": code, "wandb.txt": f"{HEX}\n", "key.txt": HEX[::-1]}
    packed, notes = redact({path: text.encode() for path, text in files.items()})
    assert (packed["wandb.txt"], packed["key.txt"]) == (b"x" * 40 + b"\n", b"x" * 40)
    assert len(notes) == 2
