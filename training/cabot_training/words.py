"""The captioner's tokenizer."""

from collections import Counter
from collections.abc import Iterable

from transformers import BertTokenizer


def word_tokenizer(paragraphs: Iterable[str], limit: int = 8000) -> BertTokenizer:
    """BERT's tokenizer on a vocabulary of whole words: the commonest of these paragraphs."""
    empty = BertTokenizer()
    backend = empty.backend_tokenizer
    chunks = Counter(chunk for paragraph in paragraphs for chunk in paragraph.split())
    counts: Counter[str] = Counter()
    for chunk, count in chunks.items():
        for word, _ in backend.pre_tokenizer.pre_tokenize_str(backend.normalizer.normalize_str(chunk)):
            counts[word] += count
    vocabulary = empty.get_vocab()
    words = sorted(word for word, _ in counts.most_common(limit))
    return BertTokenizer(
        vocab=vocabulary | {word: index for index, word in enumerate(words, len(vocabulary))}
    )
