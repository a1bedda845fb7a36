"""The authors' tokenizer: BERT's, with two more tokens, of which the first starts each paragraph."""

from collections import Counter
from pathlib import Path

from huggingface_hub import hf_hub_download
from transformers import BertTokenizer

from datasets_etcap.errors import InputError, first_line

BERT = "google-bert/bert-base-uncased"
_START, _UNUSED = "[DEC]", "[ENC]"
_NEEDED = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
_MOST_BYTES = 20_000_000


def with_start_token(tokenizer: BertTokenizer) -> BertTokenizer:
    """The same words and ids, then [DEC] and [ENC]. Text starts with [DEC] in place of [CLS]."""
    ids = tokenizer.get_vocab()
    for token in (_START, _UNUSED):
        ids.setdefault(token, len(ids))
    return BertTokenizer(
        ids, do_lower_case=tokenizer.do_lower_case, cls_token=_START, extra_special_tokens=["[CLS]", _UNUSED]
    )


def bert_vocabulary() -> Path:
    try:
        return Path(hf_hub_download(BERT, "vocab.txt"))
    except OSError as error:
        raise InputError(
            f"the vocabulary of {BERT} cannot be downloaded ({first_line(error)}); give its vocab.txt as --vocab"
        ) from error


def read_tokenizer(path: Path) -> BertTokenizer:
    """From a `vocab.txt`, in which a token's line is its id."""
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(f"{path}: is over {_MOST_BYTES // 10**6} MB, so it is not a vocab.txt")
    try:
        tokens = [line.strip(" \t") for line in path.read_text("utf-8-sig").rstrip(" \t\n").split("\n")]
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text, as a vocab.txt is") from error
    if lacking := [token for token in _NEEDED if token not in tokens]:
        raise InputError(
            f"{path}: not a vocab.txt of BERT's, in UTF-8 with one token a line: it lacks {lacking[0]}"
        )
    if "" in tokens:
        raise InputError(
            f"{path}: line {tokens.index('') + 1} is blank, which would shift every later token's id"
        )
    if repeated := [token for token, count in Counter(tokens).items() if count > 1]:
        raise InputError(f"{path}: holds {repeated[0]!r} twice")
    return with_start_token(BertTokenizer({token: number for number, token in enumerate(tokens)}))
