"""A stand-in for Telegram's Bot API, with the limits and the update offsets that its documentation gives."""

import http.server
import json
import threading

TOKEN, USER, STRANGER = "123456:made-up-for-tests", 4242, 666


class Telegram(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.sent, self.updates, self._count, self._news = [], [], 0, threading.Condition()
        self.too_fast = 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def write(self, text, reply_to=None, user=USER):
        message = {"message_id": 9000, "from": {"id": user}, "chat": {"id": user, "type": "private"}}
        message |= {"text": text} if text else {"sticker": {}}
        self._update(message=message | ({"reply_to_message": reply_to} if reply_to else {}))

    def press(self, message, button, user=USER):
        (key,) = message["reply_markup"]["inline_keyboard"][button]
        self._update(callback_query={"id": "1", "from": {"id": user}, "data": key["callback_data"]})

    def _update(self, **content):
        with self._news:
            self._count += 1
            self.updates.append({"update_id": self._count, **content})
            self._news.notify_all()

    def getMe(self):
        return {"id": 123456, "is_bot": True, "username": "night_bot"}

    def getUpdates(self, allowed_updates, timeout=0, offset=0):
        with self._news:
            self.updates = [update for update in self.updates if update["update_id"] >= offset]
            self._news.wait_for(lambda: self.updates, timeout)
            return list(self.updates)

    def sendMessage(self, chat_id, text, reply_markup, link_preview_options):
        assert chat_id == USER and 1 <= len(text) <= 4096
        assert all(
            1 <= len(key["callback_data"].encode()) <= 64 for (key,) in reply_markup["inline_keyboard"]
        )
        self.sent.append({"message_id": len(self.sent) + 1, "text": text, "reply_markup": reply_markup})
        return self.sent[-1]

    def answerCallbackQuery(self, callback_query_id):
        return True

    def handle_error(self, request, client_address):
        """A server that is ended leaves its poll open."""


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        _, bot, method = self.path.split("/")
        fields = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if bot != f"bot{TOKEN}":
            reply = {"ok": False, "error_code": 401, "description": "Unauthorized"}
        elif method == "sendMessage" and self.server.too_fast:
            self.server.too_fast -= 1
            reply = {
                "ok": False,
                "error_code": 429,
                "description": "Too Many Requests",
                "parameters": {"retry_after": 1},
            }
        else:
            reply = {"ok": True, "result": getattr(self.server, method)(**fields)}
        self.send_response(reply.get("error_code", 200))
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass
