"""A Hugging Face model, run in this process by transformers."""

import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from barkup.editing.messages import Message, OnText, Prompt, Reply
from barkup.errors import BarkupError, import_extra
from barkup.models import failures
from barkup.models.failures import Cause, Failure
from barkup.models.settings import LOCAL_LIMIT, ModelSettings

UNLOADABLE = Cause("cannot load the model", "Give a Hugging Face name or a model's folder.")
TEMPLATE = Cause("the chat template refuses the messages", "Choose another model.", halts=True)
CRASHED = Cause("the model could not run")


class _Streamer:
    """Tells `on_text` of the reply so far. `generate` gives it the prompt, and then each token."""

    def __init__(self, decode: Callable[[list[int]], str], on_text: OnText) -> None:
        self._decode, self._on_text = decode, on_text
        self._has_prompt = False
        self._tokens: list[int] = []
        self._told = ""
        self.is_telling = False
        """Stays true if `on_text` raises, which tells its error from the model's."""

    def put(self, tokens: Any) -> None:
        if self._has_prompt:
            self._tokens += tokens.flatten().tolist()
        self._has_prompt = True
        if (text := self._decode(self._tokens)) != self._told:
            self._told, self.is_telling = text, True
            self._on_text(text)
            self.is_telling = False

    def end(self) -> None:
        """`generate` calls this last, when there is nothing left to tell."""


class Local:
    """The backend of `local:` models. It loads the weights once, and takes one call at a time."""

    place = "in this process"

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        torch = import_extra("torch", "local")
        transformers = import_extra("transformers", "local")
        if not sys.stderr.isatty():
            transformers.logging.disable_progress_bar()
        source = settings.model
        try:
            source = str(Path(source).expanduser()) if source.startswith("~") else source
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                source, trust_remote_code=False
            )
            if not self._tokenizer.chat_template:
                raise BarkupError("it has no chat template, so it is not a chat model")
            model = transformers.AutoModelForCausalLM.from_pretrained(
                source, trust_remote_code=False
            )
            # Most processors emulate half precision, far more slowly than they do full.
            self._model = model.cuda() if torch.cuda.is_available() else model.float()
        except Exception as error:  # the hub, the file formats and torch each have their own
            failure = Failure(UNLOADABLE, str(error))
            raise BarkupError(str(failure.public(f"local:{source}", 1, self.redact))) from None

    def redact(self, text: str) -> str:
        return text

    def send(self, messages: Sequence[Message]) -> Reply:
        return self._generate(messages, Prompt.of(messages).on_text)

    async def asend(self, messages: Sequence[Message]) -> Reply:
        """Generate on a thread, and call `on_text` on the event loop."""
        import asyncio

        loop, on_text = asyncio.get_running_loop(), Prompt.of(messages).on_text
        texts: asyncio.Queue[str | None] = asyncio.Queue()
        abandoned = threading.Event()

        def pass_on(text: str) -> None:
            if abandoned.is_set():
                raise asyncio.CancelledError
            loop.call_soon_threadsafe(texts.put_nowait, text)

        reply = loop.run_in_executor(None, self._generate, messages, pass_on)
        reply.add_done_callback(lambda _: texts.put_nowait(None))
        try:
            while (text := await texts.get()) is not None:
                if on_text:
                    on_text(text)
            return await reply
        finally:
            abandoned.set()
            reply.cancel()

    def _generate(self, messages: Sequence[Message], on_text: OnText | None) -> Reply:
        if (schema := Prompt.of(messages).schema) and schema.send_as != "auto":
            raise Failure(failures.SCHEMA, "a local: model takes none")
        with self._lock:  # one call already takes every core, and tokenizers are not thread-safe
            prompt = self._encode(messages)
            length = prompt["input_ids"].shape[1]
            limit = self._room_after(length)
            streamer = _Streamer(self._decode, on_text) if on_text else None
            try:
                output = self._model.generate(
                    **prompt, max_new_tokens=limit, streamer=streamer, **self._decoding()
                )
            except Exception as error:  # out of memory, or settings that the model refuses
                if streamer and streamer.is_telling:
                    raise
                raise Failure(CRASHED, str(error)) from None
            tokens = output[0, length:].tolist()
            text = self._decode(tokens)
        cut_off = tokens[-1] not in self._end_tokens()
        return Reply(text, "length" if cut_off else "stop", cut_off, length, len(tokens))

    def _decode(self, tokens: list[int]) -> str:
        text: str = self._tokenizer.decode(
            tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        return text

    def _encode(self, messages: Sequence[Message]) -> Any:
        try:
            text = self._tokenizer.apply_chat_template(
                list(messages), add_generation_prompt=True, tokenize=False
            )
            text.encode()
        except UnicodeEncodeError:
            raise Failure(failures.NOT_UNICODE) from None
        except Exception as error:  # a template is a program, and may raise anything
            raise Failure(TEMPLATE, str(error)) from None
        prompt = self._tokenizer(
            text,
            add_special_tokens=False,
            return_token_type_ids=False,
            return_tensors="pt",
            verbose=False,
        )
        return prompt.to(self._model.device)

    def _room_after(self, length: int) -> int:
        """Give the most tokens that a reply may have after a prompt of this length."""
        config = self._model.config.get_text_config()
        context: int = getattr(config, "max_position_embeddings", None) or sys.maxsize
        if length >= context:
            raise Failure(failures.TOO_LONG, f"{length:,} tokens, and the model takes {context:,}")
        return min(self._settings.max_tokens or LOCAL_LIMIT, context - length)

    def _end_tokens(self) -> list[int]:
        declared = self._model.generation_config.eos_token_id
        tokens = declared if isinstance(declared, list) else [declared]
        return [token for token in (*tokens, self._tokenizer.eos_token_id) if token is not None]

    def _decoding(self) -> dict[str, object]:
        """Give the options for `generate`.

        A given temperature replaces all of the model's own sampling.
        """
        ends = self._end_tokens()
        options = {"eos_token_id": ends, "pad_token_id": ends[0]} if ends else {}
        temperature = self._settings.temperature
        if temperature is None:
            return options
        sampling = (
            {"do_sample": True, "temperature": float(temperature), "top_k": 0, "top_p": 1.0}
            if temperature
            else {"do_sample": False, "temperature": None, "top_k": None, "top_p": None}
        )
        return {**options, **sampling, "repetition_penalty": 1.0}
