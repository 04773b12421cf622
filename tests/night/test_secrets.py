import pytest

from surrogate.core.secrets import mask, secrets_in
from surrogate.core.settings_text import named_values
from tests.support.nights import events, log_path, run_here, task
from tests.support.repos import git, make_repo

BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))
BODY = ["TWFkZSB1cCBmb3IgYSB0ZXN0LCBhbmQgbm8ga2V5IGF0IGFsbC4g"] * 3


@pytest.mark.parametrize(
    "key",
    [
        "\n".join([BEGIN, *BODY, END]),
        "\\n".join([BEGIN, *BODY]),
        "\n".join(f"-{line}" for line in [BEGIN, *BODY, END]),
        "\n".join(f"-{line}" for line in [BEGIN, *BODY]),
        "\n".join([BEGIN, "Proc-Type: 4,ENCRYPTED", "", *BODY, END]),
    ],
    ids=["plain", "escaped and cut", "removed in a diff", "removed and cut", "with headers"],
)
def test_a_private_key_is_masked_and_what_follows_is_not(key):
    assert mask(f"{key}\nThen it failed.").lstrip("-") == "[secret]\nThen it failed."


@pytest.mark.parametrize(
    "text",
    [
        "token = oauth2_client.fetch()",
        "password = pbkdf2_sha256(typed)",
        "api_key = settings_v2['key']",
        f'if line == "{BEGIN}":\n    return read(file)',
    ],
)
def test_code_about_secrets_stays_as_it_is(text):
    assert mask(text) == text


def test_secrets_are_masked_once():
    masked = mask("password=hunter2222 token: 'abc12345'. https://me:pa55@host Bearer abcdefghijk123")
    assert masked == "password=[secret] token: '[secret]'. https://me:[secret]@host Bearer [secret]"
    assert mask(masked) == masked


def test_only_variables_that_hold_a_secret_count():
    variables = {
        "STRIPE_KEY": "abc-123-def",
        "KEYCLOAK_CLIENT_SECRET": "ghi-456-jkl",
        "DATABASE_URL": "postgres://shop:p@ss[w0rd@[::1]/shop",
        "KEYCLOAK_URL": "http://localhost:8080",
        "TOKENIZER_MODEL": "bert-base-uncased",
        "JWT_KEY_PATH": "keys/private.pem",
        "- see": "http://example.org]",
    }
    assert secrets_in(variables.items()) == {"abc-123-def", "ghi-456-jkl", "p@ss[w0rd"}


def test_what_the_log_masks_still_works_in_the_mandate_and_in_an_answer(tmp_path):
    project = make_repo(tmp_path / "shop", {".gitignore": ".env\n", "account-1.json": "{}"})
    (project / ".env").write_text("CLOUD_CREDENTIALS=account-1.json\n")
    ask = "surrogate ask --question 'Which?' --option token=demo12345 --option none --point naming"
    script = f"grep -o 'api_key=.*' > goal; {ask} > answer; echo x > account-1.json"
    spec = task(project, "one", script, copy=".env", goal="Default to api_key=demo67890")
    grants = [{"point": "naming", "answer": "token=demo12345"}]
    night = run_here(spec, protect="account-1.json", grants=grants)
    assert [hold["kind"] for hold in night["holds"]] == ["diff"]
    branch = night["tasks"][0]["branch"]
    assert git(project, "show", f"{branch}:goal", f"{branch}:answer") == "api_key=demo67890\ntoken=demo12345"
    assert events("ruled") and "demo12345" not in log_path().read_text()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '{"user":"bob","key":"%s","port":1}'),
        ("a.xml", '<add key="ApiKey" value="%s"/>'),
        ("a.xml", "<db><password>%s</password></db>"),
        (".env", "DB_PASS=%s\r\n"),
        (".env", "SMTP_PW='%s'\nAUTH_URL=https://login.example.invalid\n"),
        ("config/master.key", "%s\n"),
        ("a.yml", "api_key: >\n  %s\n"),
        ("a.yml", "db: {user: a, password: %s}"),
        ("a.php", "define('DB_PASSWORD', '%s');"),
        ("a.php", "['user' => 'bob', 'token' => '%s']"),
        ("a.js", 'export const API_KEY = "%s";'),
        ("a.py", 'SECRET_KEY: str = "%s"\nAUTH_USER_MODEL = "users.User"'),
        (".netrc", "machine x.invalid login a password %s"),
        (".npmrc", "//r.invalid/:_authToken=%s"),
        ("a.json", '{"Default": "Server=x;Password=%s;"}'),
    ],
)
def test_a_secret_is_found_in_a_copied_file_of_any_format(name, text):
    found = secrets_in(named_values(name, text % "made-up-Word"))
    said = "It is made-up-Word for users.User at https://login.example.invalid"
    assert mask(said, found) == said.replace("made-up-Word", "[secret]")
