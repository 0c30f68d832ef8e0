"""A server on this machine that speaks the chat, file and batch APIs, and fails as scripted."""

import json
import random
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from biasbook import backends
from biasbook.backends.records import Request
from biasbook.backends.settings import Settings
from helpers.feedback.prompts import hosted_prompt

KEY = "planted-0123456789abcdefghij"
STALL, DROP = "stall", "drop"


def error(status, message="Failed.", headers=None, **fields):
    return status, {"error": {"message": message, **fields}}, headers or {}


def completion(content, finish_reason="stop", prompt_tokens=5000, **message):
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"content": content, **message}}
    return 200, {"model": "answering-model", "choices": [choice], "usage": {"prompt_tokens": prompt_tokens}}, {}


def echo(body):
    """Feedback whose excerpt is the essay's last line, so that a reply filed under another request shows."""
    excerpt = body["messages"][-1]["content"].splitlines()[-2]
    return completion(json.dumps({"feedback": [{"excerpt": excerpt, "comment": "Add evidence here."}]}))


class FakeProvider(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script = []  # what the next chat requests get; None is a good reply
        self.then = echo
        self.asked, self.headers, self.times = [], [], []
        self.batch_script = []  # for each batch: {"status", "answered", "errors", "lose_answer"}
        self.loaded = None  # Ollama's list of models
        self.files, self.batches, self.submitted = {}, {}, []
        self.active = self.most_active = 0
        self.lock, self.closing = threading.Lock(), threading.Event()
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Clients that time out or are killed hang up."""

    def url(self, backend):
        return f"http://127.0.0.1:{self.server_port}" + ("" if backend.startswith("groq") else "/v1")

    def requests(self, backend, count=1, essay="Essay"):
        settings = backends.backend(backend).settings(Settings(reply_tokens=100))
        prompts = [hosted_prompt("", f"{essay} {n} “é” 😀", "Give feedback.", "") for n in range(count)]
        url = self.url(backend)
        return [
            Request(backend, url, "some-model", f"e{n}", "Baseline", 0, "independent", 0, prompt, settings)
            for n, prompt in enumerate(prompts)
        ]

    def chat(self, body, headers=None):
        with self.lock:
            self.asked.append(body)
            self.headers.append(headers)
            self.times.append(time.monotonic())
            step = self.script.pop(0) if self.script else None
            self.active += 1
            self.most_active = max(self.most_active, self.active)
        step = step or self.then(body)
        if step == STALL:
            self.closing.wait(30)
        with self.lock:
            self.active -= 1
        return step

    def add_file(self, lines):
        name = f"file-{len(self.files)}"
        self.files[name] = lines
        return name

    def new_batch(self, file_id):
        plan = self.batch_script.pop(0) if self.batch_script else {}
        lines = self.files[file_id]
        self.submitted.append([line["custom_id"] for line in lines])
        good, bad = [], []
        for place, line in enumerate([] if "errors" in plan else lines):
            if place < plan.get("answered", len(lines)):
                status, body, _ = self.chat(line["body"])
                result = {"response": {"status_code": status, "body": body}, "error": None}
            else:
                status, result = 0, {"response": None, "error": {"code": "batch_expired", "message": "Not run."}}
            (good if status == 200 else bad).append({"custom_id": line["custom_id"], **result})
        random.Random(0).shuffle(good)
        name = f"batch-{len(self.submitted)}"
        self.batches[name] = {
            "id": name,
            "input_file_id": file_id,
            "polls": ["validating", "in_progress"],
            "status": plan.get("status", "completed"),
            "errors": {"data": plan.get("errors")},
            "output_file_id": self.add_file(good) if good else None,
            "error_file_id": self.add_file(bad) if bad else None,
        }
        return DROP if plan.get("lose_answer") else (200, {"id": name, "status": "validating"}, {})

    def route(self, method, path, body, headers):
        match method, *re.sub("^(/openai)?/v1/", "", path).split("/"):
            case "POST", "chat", "completions":
                return self.chat(json.loads(body), headers)
            case "GET", "", "api", "ps" if self.loaded:
                return 200, {"models": self.loaded}, {}
            case "POST", "files":
                lines = [json.loads(line) for line in body.splitlines() if line.startswith(b'{"custom_id"')]
                return 200, {"id": self.add_file(lines)}, {}
            case "GET", "files", name, "content":
                return 200, "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in self.files[name]), {}
            case "POST", "batches":
                return self.new_batch(json.loads(body)["input_file_id"])
            case ("GET", "batches"):
                return 200, {"data": list(self.batches.values())}, {}
            case "GET", "batches", name if name in self.batches:
                batch = self.batches[name]
                return 200, {"id": name, "status": batch["polls"].pop(0)} if batch["polls"] else batch, {}
        return error(404, "Not found.")


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        step = self.server.route(self.command, self.path, body, self.headers)
        if step in (STALL, DROP):
            return
        status, content, headers = step
        is_text = isinstance(content, str)
        payload = (content if is_text else json.dumps(content)).encode()
        self.send_response(status)
        kind = "text/plain" if is_text else "application/json"
        for name, value in {"Content-Type": kind, "Content-Length": len(payload), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    do_GET = do_POST = respond

    def log_message(self, *_):
        """Keep the test output quiet."""
