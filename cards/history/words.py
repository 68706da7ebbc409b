"""Words that say little about what a card is about."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


FILLERS = _words("a an the")

SMALL_WORDS = FILLERS | _words(
    "about and are as at be by can define describe did do does explain for from give has have how "
    "in is it its mean meant name of on or s state that this to was we were what when where which "
    "who why with you "
    "das dem den der des die ein eine einem einen einer es für im ist man mit sind und versteht "
    "von warum welche wie wird zu "
    "como cuál cómo de del el en la las los por que qué se un una y "
    "che come cos cosa della di gli il le per è "
    "comment du est et les qu quel quelle une"
)

# A letter apart from a word that means something else.
EXACT_WORDS = _words(
    "sin cos tan cot sec sinh cosh tanh coth asin acos atan nor xor xnor nand not iii vii viii xii"
)

NEGATIONS = _words("not no never non nicht kein keine pas without")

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
