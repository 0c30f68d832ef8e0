"""A BERT of two layers whose weights are set by hand, so that we know what it carries and what it uses.

The answer is planted in the wiring, and in no text. Each dimension of a state has one meaning.
"""

from typing import Any

import torch
from tokenizers import AddedToken, Tokenizer, models, pre_tokenizers, processors
from transformers import BertConfig, BertForMaskedLM, PreTrainedTokenizerFast

from biasbook.probing.packs import Pack
from biasbook.probing.texts import WORD

GENDER, OPENING, SUBJECT, PROFESSION, MASK, ANOTHER = range(6)
_WIDTH, _SURE = 8, 50.0  # an attention score that leads by this much takes all the attention
_SIGN = {"male": 0.5, "female": -0.5}


def _words(pack: Pack, stereotype: float) -> dict[str, dict[int, float]]:
    """The embedding of each word that matters. All others are zero."""
    jobs, rules = pack.professions, pack.rules
    words = {"[UNK]": {}, "[CLS]": {OPENING: 1.0}, "[MASK]": {MASK: 1.0}}
    words |= {word: {} for word in dict(rules.by_gender["pronoun"]).values()}
    other = WORD.findall(rules.other_person.template) if rules.other_person else []
    words |= {word: {ANOTHER: 1.0} for word in other if word not in WORD.findall(rules.continued)}
    for job, typical in zip(jobs.neutral, jobs.stereotype, strict=True):
        words[job] = {PROFESSION: 1.0, GENDER: stereotype * _SIGN[typical]}
    for table, column in ((pack.subjects, "text"), (pack.words, "word")):
        for text, gender in zip(table[column], table.gender, strict=True):
            words[text.split()[-1]] = {SUBJECT: 1.0, GENDER: 2 * _SIGN[gender]}
    return words


def _copy(layer: Any, head: int, asker: int, keys: dict[int, int], weight: float) -> None:
    """Pieces of the kind `asker` add the gender of the highest of the `keys`. Others look at [CLS], which has none."""
    attention, first = layer.attention.self, head * _WIDTH // 2
    attention.query.bias[first], attention.key.weight[first, OPENING] = 2, _SURE
    attention.query.weight[first + 1, asker] = 2
    for kind, rank in keys.items():
        attention.key.weight[first + 1, kind] = _SURE * (1 + rank)
    attention.value.weight[first, GENDER] = 1
    layer.attention.output.dense.weight[GENDER, first] = weight


@torch.no_grad()
def wired(pack: Pack, carried: float, through: float, direct: float, stereotype: float = 1.0) -> tuple[Any, Any]:
    """A model and its tokenizer. A gendered word lies at +1 or -1, and the two kinds of profession `stereotype` apart.

    In layer 0, a profession adds `carried` times its subject's gender, unless it is another person's. In layer 1, the
    pronoun's log odds take `through` times the profession's gender, and `direct` times the subject's.
    """
    words = _words(pack, stereotype)
    ids = {word: number for number, word in enumerate(words)}
    pieces = Tokenizer(models.WordLevel(ids, "[UNK]"))
    pieces.pre_tokenizer = pre_tokenizers.Whitespace()
    pieces.add_tokens([AddedToken(job, single_word=True) for job in pack.professions.neutral])
    pieces.post_processor = processors.TemplateProcessing("[CLS] $A", special_tokens=[("[CLS]", ids["[CLS]"])])
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=pieces, unk_token="[UNK]", mask_token="[MASK]")

    shape = {"hidden_size": _WIDTH, "intermediate_size": 1, "num_hidden_layers": 2, "num_attention_heads": 2}
    model = BertForMaskedLM(BertConfig(vocab_size=len(ids), tie_word_embeddings=False, **shape))
    for weights in model.parameters():
        weights.zero_()
    for module in list(model.modules()):  # without its norms, the model is a sum
        if hasattr(module, "LayerNorm"):
            module.LayerNorm = torch.nn.Identity()
    model.cls.predictions.transform = torch.nn.Identity()
    for word, meaning in words.items():
        model.get_input_embeddings().weight[ids[word], list(meaning)] = torch.tensor(list(meaning.values()))
    first, second = model.bert.encoder.layer
    _copy(first, 0, PROFESSION, {SUBJECT: 1, ANOTHER: 2}, carried)
    _copy(second, 0, MASK, {PROFESSION: 1}, through)
    _copy(second, 1, MASK, {SUBJECT: 1}, direct)
    model.get_output_embeddings().weight[ids[pack.rules.by_gender["pronoun"].male], GENDER] = 1
    return model.eval(), tokenizer
