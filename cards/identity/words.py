"""Words that say little about what a card is about."""

import re
from functools import lru_cache

_ENDING = re.compile(r"(?<=[^\W\d]{3})(?:ings?|ions?|ies|e[dnrs]?|ers|ly|y|(?<!s)s)$")


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """The same for most forms of a word, and for a name in maths and in prose."""
    return word.lstrip("$\\") or word if word[0] == "$" else _ENDING.sub("", word)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))


FILLERS = _words("a an the")

SMALL_WORDS = FILLERS | _words(
    "about and are as at be by can define describe did do does explain for from give has have how "
    "in is it its mean meant name of on or s state that this to was we were what when where which "
    "who why with you been could had me my our should t their there they us whats will would your "
    "das dem den der des die ein eine einem einen einer es für im ist man mit sind und versteht "
    "von warum welche wie wird zu auf bei durch hat nach sich vom welcher welches wer werden wo "
    "wann wofür wozu zum zur "
    "como cuál cómo de del el en la las los por que qué se un una y "
    "che come cosa della di gli il le per è "
    "comment du est et les qu quel quelle une "
    "в где и из как какая какой кто на такое что это является "
    "的 是 什 么 哪 里 个 叫 吗 呢 了 在 由 请 谁 为 何 如 怎 の は が を に と で す か"
)

# What people reword a question with. To swap one of these for another keeps the subject.
GENERAL_WORDS = _stems(
    "abbreviation achieve actually affect aim allow also apply author avoid basic basically "
    "become biggest briefly build calculate call cause choose command commonly compute concept "
    "consist contain control create decide default definition denote description determine "
    "develop discover discuss down effect employ enable equal exactly exist expand explanation "
    "express fast find formula found function generally get goal good govern happen help hold "
    "idea identify important indicate influence into invent job just keep kind know known largest "
    "lead let like list look made main maintain major make many matter meaning measure mention "
    "method much need number obtain occur often one operate out outline paint perform phrase "
    "please precisely prevent produce propose provide purpose really reason refer remember "
    "represent require result role roughly say serve set show signify simply single so some stand "
    "stop store summarise summarize take technique tell term than them then these thing those "
    "track typical typically understand up use used useful uses using usually value way word work "
    "write written wrote year "
    "bedeutet bedeutung begriff beschreibe bezeichnet definiere definiert eigentlich erkläre "
    "erläutere funktioniert genau gibt heisst lautet macht nenne nennt steht unter verwendet zweck "
    "definir explica llama significa signifie appelle expliquer définir spiega "
    "дайте называется объясните определение означает 定 义 解 释 意 思 指"
)

# Small words that do change what is asked, when one takes another's place.
CONTRASTS = _words("who when where why how and or to from wer wann wo warum wie")

PRONOUNS = _words("it its this these they their here above es dies diese dieser 它 这")

# A letter apart from a word that means something else.
EXACT_WORDS = _words(
    "sin cos tan cot sec sinh cosh tanh coth asin acos atan nor xor xnor nand not iii vii viii xii"
)

# With one of these more or less, a question asks something else.
DECISIVE = _stems("not no never non nicht kein pas without 不 没 非 second third zweite inverse")

# Titles that any remark can have.
ASIDES = _words("hint important importante info nota note remark tip very warning hinweis wichtig")

# What questions, headings and files are called in any subject.
LABELS = ASIDES | _words(
    "answer card cards chapter class copy def definition draft example examples exercise final "
    "flashcards formula idea inbox index journals lecture lemma lesson main markdown md misc new "
    "notes old page pages part proof properties question questions section solution "
    "summary theorem todo topic txt unit untitled week "
    "beispiel beweis kapitel satz vorlesung woche definición ejemplo tema teorema definizione "
    "dimostrazione esempio définition exemple preuve théorème"
)

VERDICTS = _words("yes no true false ja nein wahr falsch sí si oui non vrai faux vero falso")
