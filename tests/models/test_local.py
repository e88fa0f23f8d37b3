"""`local:` through the real transformers, with a tiny model that is built here."""

import asyncio

import pytest

from barkup.editing.messages import Prompt, Reply
from barkup.errors import BarkupError
from barkup.models import ProviderError, connect

torch = pytest.importorskip("torch")
tokenizers = pytest.importorskip("tokenizers")
transformers = pytest.importorskip("transformers")

WORDS = ["<end>", "<unknown>", "<reply>", "one", "two", "three"]
CONTEXT = 12
TEMPLATE = (
    "{% for m in messages %}"
    "{% if m.role == 'system' %}{{ raise_exception('No system role') }}{% endif %}{{ m.content }} "
    "{% endfor %}<reply>"
)


def save_counter(folder, template=TEMPLATE):
    """A model that answers "one two three": each word makes the next a little more likely."""
    words = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({word: n for n, word in enumerate(WORDS)}, "<unknown>")
    )
    words.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, eos_token="<end>")
    tokenizer.chat_template = template
    tokenizer.save_pretrained(folder)
    config = transformers.LlamaConfig(
        vocab_size=len(WORDS),
        hidden_size=len(WORDS),
        intermediate_size=1,
        num_hidden_layers=1,
        num_attention_heads=1,
        max_position_embeddings=CONTEXT,
        eos_token_id=0,
    )
    model = transformers.LlamaForCausalLM(config)
    model.model.layers[0].self_attn.o_proj.weight.data.zero_()
    model.model.layers[0].mlp.down_proj.weight.data.zero_()
    model.model.embed_tokens.weight.data = torch.eye(len(WORDS))
    model.lm_head.weight.data = torch.eye(len(WORDS)).roll(1, 0) / 10
    model.generation_config.do_sample = True
    model.save_pretrained(folder)
    return f"local:{folder}"


@pytest.fixture(scope="module")
def counter(tmp_path_factory):
    return save_counter(tmp_path_factory.mktemp("counter"))


def prompt(words):
    return [{"role": "user", "content": "word " * words}]


def test_a_reply_has_its_counts_and_no_end_token(counter):
    assert connect(counter)(prompt(2)) == Reply("one two three", "stop", False, 3, 4)


def test_a_reply_that_ends_on_its_last_allowed_token_is_whole(counter):
    assert not connect(counter, max_tokens=4)(prompt(2)).cut_off


def test_the_limit_or_the_context_cuts_a_reply_off(counter):
    assert connect(counter, max_tokens=2)(prompt(2)) == Reply("one two", "length", True, 3, 2)
    assert connect(counter)(prompt(CONTEXT - 2)) == Reply("one", "length", True, CONTEXT - 1, 1)


@pytest.mark.parametrize(("temperature", "varies"), [(0, False), (1, True), (None, True)])
def test_a_temperature_replaces_the_models_own_sampling(counter, temperature, varies):
    torch.manual_seed(0)
    model = connect(counter, temperature=temperature)
    assert (len({model(prompt(1)).text for _ in range(8)}) > 1) is varies


@pytest.mark.parametrize("awaited", [False, True])
def test_on_text_follows_the_reply_and_can_end_it(counter, awaited):
    model, texts = connect(counter), []

    def call(on_text):
        asked = Prompt(prompt(2), on_text=on_text)
        return asyncio.run(model.acall(asked)) if awaited else model(asked)

    with pytest.raises(ZeroDivisionError):
        call(lambda _: 1 / 0)
    assert call(texts.append).text == "one two three"
    assert texts == ["one", "one two", "one two three"]


def test_a_long_prompt_is_refused_not_truncated(counter):
    with pytest.raises(ProviderError, match="too long") as caught:
        connect(counter)(prompt(CONTEXT))
    assert not caught.value.halts


def test_a_template_that_refuses_halts(counter):
    with pytest.raises(ProviderError, match="No system role") as caught:
        connect(counter)([{"role": "system", "content": "Count"}, *prompt(1)])
    assert caught.value.halts


def test_a_folder_without_a_chat_model_is_named(tmp_path):
    with pytest.raises(BarkupError, match="cannot load the model"):
        connect(f"local:{tmp_path}")
    with pytest.raises(BarkupError, match="no chat template"):
        connect(save_counter(tmp_path, template=None))
