import pytest
from hypothesis import given
from hypothesis import strategies as st

from surrogate.core.secrets import mask, secrets_in
from surrogate.core.settings_text import named_values
from surrogate.core.text import ends, head, tail
from tests.support.nights import ASK, answer_and_resume, events, log_path, run_here, task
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


KEY = "Zq81madeUpFor4Test"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".pgpass", "# host:port\ndb:5432:shop:bob:%s\n"),
        ("credentials.csv", "User name,Secret access key\r\nbob-2024,%s\r\n"),
        ("a.yml", "jobs:\n  api_keys:\n  - %s\n  image: postgres-15-alpine\n"),
        ("a.yaml", "secrets:\n  db: db_password\n  stripe: '%s' # live\nimage: postgres-15-alpine\n"),
        ("a.yml", "env:\n  - name: DB_PASSWORD\n    value: %s\n"),
        ("a.json", '{"keys": ["db_password"], "tokens": [\n  "other",\n  "%s"\n]}'),
        ("redis.conf", "port 6379\nrequirepass %s\n"),
        (".env", "SENTRY_DSN=https://%s@errors.example.invalid/1\n"),
        (".env", "CHAT_WEBHOOK=https://postgres-15-alpine.example.invalid/hooks/T0/%s\n"),
        (".env", "APP_SECRET=${GIVEN:-%s}\n"),
    ],
)
def test_a_secret_is_found_in_a_list_a_table_or_a_longer_value(name, text):
    said = f"It is {KEY} for bob-2024, as db_password on postgres-15-alpine"
    assert mask(said, secrets_in(named_values(name, text % KEY))) == said.replace(KEY, "[secret]")


@given(st.sampled_from([head, tail, ends]), st.integers(2, 90))
def test_no_more_than_five_characters_of_a_secret_outlast_a_cut(cut, limit):
    masked = mask(cut(f"It failed for {KEY}, and then again for {KEY}, at last.", limit), [KEY])
    assert not any(KEY[at : at + 6] in masked for at in range(len(KEY) - 5))
    assert mask("It failed for… a test, at last.", [KEY]) == "It failed for… a test, at last."


def test_a_key_that_a_tree_was_given_is_masked_after_the_user_has_moved_or_changed_it(tmp_path):
    project = make_repo(tmp_path / "shop", {".gitignore": ".env\n"})
    (project / ".env").write_text(f"API_KEY={KEY}\n")
    script = f'{ASK} > colour || exit 75; . ./.env; surrogate note "Called with $API_KEY"'
    (hold,) = run_here(task(project, "one", script, copy=".env"))["holds"]
    (project / ".env").unlink()
    answer_and_resume(hold, "red")
    assert [note["text"] for note in events("noted")] == ["Called with [secret]"]


def test_a_token_in_a_goal_is_not_in_the_id_that_is_made_from_it(project):
    spec = task(project, "", "echo x > x", goal=f"Use ghp_{KEY * 2}")
    del spec["id"]
    assert run_here(spec)["tasks"][0]["id"] == "use-secret"
