"""The captioners' tokenizers."""

from collections import Counter
from collections.abc import Iterable

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from transformers import BertTokenizer, PreTrainedTokenizerFast
from transformers.convert_slow_tokenizer import bytes_to_unicode

from modeling_cabot import CabotCaptionerConfig
from modeling_cabot.phrasing import KINDS

_SPECIAL = {"pad_token": "[PAD]", "unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}


def word_tokenizer(paragraphs: Iterable[str], limit: int = 8000, known: Iterable[str] = ()) -> BertTokenizer:
    """BERT's tokenizer on a vocabulary of whole words: the commonest of these paragraphs, and `known` ones."""
    empty = BertTokenizer()
    backend = empty.backend_tokenizer
    chunks = Counter(chunk for paragraph in paragraphs for chunk in paragraph.split())
    counts: Counter[str] = Counter()
    for chunk, count in chunks.items():
        for word, _ in backend.pre_tokenizer.pre_tokenize_str(backend.normalizer.normalize_str(chunk)):
            counts[word] += count
    vocabulary = empty.get_vocab()
    words = sorted({*(word for word, _ in counts.most_common(limit)), *known} - set(vocabulary))
    return BertTokenizer(
        vocab=vocabulary | {word: index for index, word in enumerate(words, len(vocabulary))}
    )


def referring_tokenizer(config: CabotCaptionerConfig) -> PreTrainedTokenizerFast:
    """The ids of `Phrasing`: whole words where it has them, and bytes for any other text."""
    symbols = bytes_to_unicode()
    references = (f"<reference {number}>" for number in range(len(KINDS) * config.max_objects))
    words = (
        "".join(symbols[byte] for byte in word.encode())
        for word in (*config.writer_words, *config.name_words)
    )
    tokens = [*_SPECIAL.values(), *(symbols[byte] for byte in range(256)), *references]
    ids = {token: number for number, token in enumerate([*tokens, *words])}
    backend = Tokenizer(models.BPE(ids, [], ignore_merges=True))
    backend.normalizer = normalizers.Lowercase()
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    backend.decoder = decoders.ByteLevel()
    backend.post_processor = processors.Sequence(
        [
            processors.ByteLevel(trim_offsets=True),
            processors.BertProcessing(("[SEP]", config.eos_token_id), ("[CLS]", config.bos_token_id)),
        ]
    )
    return PreTrainedTokenizerFast(tokenizer_object=backend, **_SPECIAL)
