"""Seeded texts made of what tokenizers get wrong."""

import random

SPACES = [
    " ",
    " ",
    " ",
    "  ",
    "\n",
    "\n",
    "\r\n",
    "\r",
    "\t",
    *"\x0b\x0c\x1c\x85\xa0\u180e\u2003\u3000",
]
WORDS = ["the", "Hello", "WORLD", "camelCase", "a", "I", "x", "naïve", "İstanbul", "ΟΔΟΣ", "ǅ", "ʰ"]
WORDS += [
    "Straße",
    "привет",
    "中文",
    "の",
    "한글",
    "مرحبا",
    "हिन्दी",
    "ไทย",
    "𝐀",
    "𠀀",
    "ﬁ",
    "ﷺ",
    "ｶﾞ",
    "Å",
]
CONTRACTIONS = [
    "'",
    "'s",
    "'S",
    "'t",
    "'re",
    "'RE",
    "'ve",
    "'m",
    "'ll",
    "'lL",
    "'d",
    "'ſ",
    "'l",
    "’s",
]
NUMBERS = ["1", "42", "1234567", "3.14", "²", "½", "٣", "Ⅷ", "𝟗"]
SIGNS = [
    *".,!/-_#$^<>[|▁©…。、€™",
    "##",
    "//",
    "://",
    "\0",
    "\x7f",
    "\ufffd",
    "\ufeff",
    "\u200b",
    "\xad",
]
JOINERS = [*"\u0301\u0323\u0327\u0345\u0344\u034f\u0600\u094d\u093e\u0915\u0f73\u200c\u200d\ufe0f"]
JOINERS += [*"\u1100\u1161\u11a7\u11a8\uac00\uac01\u3099\u1df6\U000105d2\u0307😀👍🏽🇩🇪❤"]
SPECIALS = ["<|endoftext|>", "<|begin_of_text|>", "<|im_start|>", "<s>", "</s>", "<mask>", "<unk>"]
SPECIALS += [
    "[CLS]",
    "[MASK]",
    "[mask]",
    "[UNK]",
    "<extra_id_1>",
    "<extra_id_12>",
    "<extra_id_",
    "＜unk＞",
]
KINDS = [SPACES, WORDS, CONTRACTIONS, NUMBERS, SIGNS, JOINERS, SPECIALS]


def characters(step=1):
    """With a step, the populated planes are sampled ten times as densely as the others."""
    codes = [*range(0, 0x20000, max(step // 10, 1)), *range(0x20000, 0x110000, step)]
    return [chr(code) for code in codes if not 0xD800 <= code < 0xE000]


def random_texts(seed, count, extra=()):
    rng = random.Random(seed)
    rare = characters(31)
    texts = [""]
    for _ in range(count):
        kinds = [*KINDS, rare, extra or WORDS]
        weights = [rng.random() ** 3 for _ in kinds]
        chosen = rng.choices(kinds, weights, k=rng.choice([1, 3, 8, 20, 60, 200]))
        texts.append("".join(map(rng.choice, chosen)))
    return texts
