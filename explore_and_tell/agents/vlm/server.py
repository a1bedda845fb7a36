"""A model behind a server that speaks OpenAI's chat protocol."""

import base64
import io
import os
import re
import sys
from typing import Any

from PIL import Image

from datasets_etcap.errors import InputError
from explore_and_tell.agents.interfaces import AgentUnavailableError
from explore_and_tell.agents.vlm.chat import Question, Reply
from explore_and_tell.agents.vlm.settings import VlmSettings

KEY_VARIABLE = "OPENAI_API_KEY"
# Parameters that some servers refuse, and what is done instead. Ollama knows only `max_tokens`, and
# OpenAI's reasoning models only `max_completion_tokens`.
_DISPENSABLE = {
    "max_tokens": "sending max_completion_tokens instead",
    "temperature": "its own default applies",
    "response_format": "moves are asked for in words alone",
}


class ServerChat:
    """The client retries time-outs, 429 and 5xx, and waits as `Retry-After` says. What remains ends the run."""

    def __init__(self, settings: VlmSettings) -> None:
        try:
            import openai
        except ImportError:
            raise InputError(
                "a model's URL needs OpenAI's client: pip install 'explore-and-tell[vlm]'"
            ) from None
        self.settings, self.concurrency = settings, settings.concurrency
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not re.fullmatch(r"[!-~]*", self._key):
            raise InputError(f"{KEY_VARIABLE} holds a space or a character that no key has")
        self._refused: set[str] = set()
        self._client = openai.OpenAI(
            base_url=settings.url,
            api_key=self._key or "none",  # the client insists on one; local servers ignore it
            timeout=openai.Timeout(settings.timeout, connect=min(settings.timeout, 5)),
            max_retries=settings.retries,
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False
            ),  # only the named server is contacted
        )

    def ask(self, question: Question) -> Reply:
        import openai

        try:
            return self._read(self._complete(question))
        except openai.APITimeoutError:
            cause = (
                f"timed out {self._tries} ({self.settings.timeout:g} s each); "
                "raise --vlm-arg timeout=SECONDS, or lower concurrency=N"
            )
        except openai.APIConnectionError as error:
            cause = f"cannot be reached ({self._quoted(error.__cause__ or error)})"
        except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
            # Its own words are left out: servers quote parts of the key.
            cause = f"refused the key in {KEY_VARIABLE}" if self._key else f"needs a key in {KEY_VARIABLE}"
            cause += f" (HTTP {error.status_code})"
        except openai.APIStatusError as error:
            cause = f"answered HTTP {error.status_code} ({self._quoted(_said(error))})"
            if error.status_code == 404:
                cause += f"; check that the URL ends in /v1 and that it serves {self.settings.name}"
        except ValueError as error:
            cause = f"answered with no chat completion ({self._quoted(error)}); does the URL end in /v1?"
        # Raised out here, so that it carries none of the client's errors: they hold the request's headers.
        raise AgentUnavailableError(f"{self.settings.url}: {cause}")

    @property
    def _tries(self) -> str:
        return f"{self.settings.retries + 1} times" if self.settings.retries else "once"

    def _complete(self, question: Question) -> Any:
        """Send the request, leaving out in turn each parameter that the server refuses."""
        import openai

        refused = set(self._refused)
        while True:
            request = self._request(question, refused)
            try:
                completion = self._client.chat.completions.create(**request)
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                if not (blamed := _blamed(_said(error), request)):
                    raise
                refused.add(blamed)
                continue
            for name in refused - self._refused:
                self._refused.add(name)
                print(f"{self.settings.url} does not take {name}: {_DISPENSABLE[name]}", file=sys.stderr)
            return completion

    def _request(self, question: Question, refused: set[str]) -> dict[str, Any]:
        # One user's message: not every model's template takes a system message.
        parts = [{"type": "image_url", "image_url": {"url": _data_url(each)}} for each in question.pictures]
        request = {
            "model": self.settings.name,
            "messages": [{"role": "user", "content": [*parts, {"type": "text", "text": question.text}]}],
            "max_completion_tokens" if "max_tokens" in refused else "max_tokens": self.settings.max_tokens,
            "temperature": self.settings.temperature,
        }
        if question.moves:
            schema = {
                "type": "object",
                "properties": {"move": {"type": "string", "enum": list(question.moves)}},
                "required": ["move"],
                "additionalProperties": False,
            }
            request["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "move", "strict": True, "schema": schema},
            }
        return {name: value for name, value in request.items() if name not in refused}

    def _read(self, completion: Any) -> Reply:
        """The client checks nothing in an answer of status 200, and gives a web page as text."""
        choices, fault = getattr(completion, "choices", None), getattr(completion, "error", None)
        if fault or not isinstance(choices, list):
            raise ValueError(fault or completion)
        choice, usage = next(iter(choices), None), completion.usage
        ending = getattr(choice, "finish_reason", None)
        if ending == "error":  # a gateway's way to say that the model behind it failed
            raise ValueError(getattr(choice, "error", "its finish_reason is error"))
        content = getattr(getattr(choice, "message", None), "content", None)
        if isinstance(content, list):
            content = "".join(part.get("text") or "" for part in content if isinstance(part, dict))
        text = content if isinstance(content, str) else ""
        # Local servers are given any word as a key, and that may be a word of the paragraph.
        is_secret = len(self._key) >= (16 if self._key.isalpha() else 6)
        counts = [getattr(usage, name, None) for name in ("prompt_tokens", "completion_tokens")]
        prompt, written = (count if isinstance(count, int) else None for count in counts)
        return Reply(self._without_key(text) if is_secret else text, ending == "length", prompt, written)

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text

    def _quoted(self, said: object) -> str:
        return " ".join(self._without_key(str(said)).split())[:300]


def _said(error: Any) -> str:
    body = error.body
    return str(body.get("message") or body.get("detail") or body if isinstance(body, dict) else body or error)


def _blamed(complaint: str, request: dict[str, Any]) -> str | None:
    """The parameter to do without. Servers word their lack of structured output in too many ways to list."""
    if "max_tokens" in request and "max_tokens" in complaint and "max_completion_tokens" in complaint:
        return "max_tokens"
    if "temperature" in request and "temperature" in complaint:
        return "temperature"
    return "response_format" if "response_format" in request else None


def _data_url(picture: Image.Image) -> str:
    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=3)
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
