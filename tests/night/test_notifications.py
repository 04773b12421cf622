import http.server
import json
import threading

import pytest

from tests.support.nights import run, states, task


class Inbox(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.mark.parametrize("status", [200, 500])
def test_the_summary_is_sent_without_secrets_and_a_failure_only_warns(project, home, status):
    token = "ghp_" + "a1" * 18
    with http.server.HTTPServer(("127.0.0.1", 0), Inbox) as inbox:
        inbox.messages, inbox.status = [], status
        threading.Thread(target=inbox.serve_forever, daemon=True).start()
        home.mkdir()
        (home / "config.yaml").write_text(f"notify: json://127.0.0.1:{inbox.server_port}\n")
        night = run(task(project, "badge", f"surrogate ask --question 'Is {token} the badge?'"))
        inbox.shutdown()
    assert "the badge?" in inbox.messages[0]["message"] and token not in str(inbox.messages)
    assert states(night) == {"badge": "held"}
    assert any("notification" in warning for warning in night["health"]["warnings"]) == (status == 500)
