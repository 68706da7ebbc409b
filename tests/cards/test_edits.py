"""Which edits keep a card's guid, and which look-alikes must not get it."""

import pytest

OTHER = "Who discovered penicillin? #card\nAlexander Fleming, by accident.\n\n"


def card(sides):
    question, answer = sides.split(" / ")
    return f"{question} #card\n{answer}\n\n"


SAME_CARD = [
    ("What is a bias? / A constant.", "What is a bias? / An offset added to the weighted sum."),
    ("Capital of Australia? / Sydney", "Capital of Australia? / Canberra"),
    ("Definition / A set with an operation", "Definition / A monoid with inverses"),
    ("What is an epoch? / One pass over the data.", "Name one round / One pass over the data."),
    ("Capital of France? / Paris", "Which city is the capital of France? / Paris"),
    ("Who wrote Hamlet? / Shakespeare", "Who is the author of Hamlet? / Shakespeare"),
    ("What is teh lerning rate? / The stpe size", "What is the learning rate? / The step size."),
    ("Wat is a nueron / A weigted sum", "What is a neuron? / A weighted sum, activated"),
    ("When did the war ned? / In 1944", "When did the war end? / In 1945"),
    ("What is a bias? / A lerned offset", "What is a bias term? / A learned offset"),
    ("What is relu / max(0, x)", "What is **ReLU**? / $\\max(0, x)$"),
    ("Is ReLU convx? / Yes", "Is ReLU convex? / Yes."),
    ("Which method keeps running averages of gradients? / Adam",
     "Which method maintains running averages of gradients? / Adam"),
    ("What is a bias? / A constant offset.", "Define the intercept / A constant offset."),
    ("What is the L2 norm? / The sum of absolute values",
     "What is the L1 norm? / The sum of absolute values"),
    ("Hund / dog", "der Hund / the dog"),
    ("What does dropout do? / It zeroes random units in training.",
     "What does dropout really do? / It zeroes random units during training."),
    ("What does momentum add? / A running average of gradients",
     "What does momentum add to SGD? / A running average of past gradients"),
    ("Old words? / Old answer\n^q-1234", "Something else? / Nothing alike\n^q-1234"),
    ("Why? / Because.", "Why? / Because.\n^1684683802439"),
    ("Why? / Because.\n^ab12", "Why? / Just so."),
    ("光合作用是什么？ / 植物利用光能制造养分", "什么叫光合作用？ / 植物利用光能制造养分"),
    ("中国的首都是哪里？ / 北京", "中国的首都是哪个城市？ / 北京"),
    ("What is a vanishing gradient? / Gradients shrink as they pass back through many layers",
     "Why do deep nets learn slowly? / Gradients shrink quickly as they pass back through layers"),
    ("Who painted Guernica? / Picasso", "Who created Guernica? / Picasso"),
    ("When did the Berlin Wall fall? / 1989", "Year of the fall of the Berlin Wall / 1989"),
    ("Derivative of sin? / cos", "Derivative of sin(x)? / cos(x)"),
    ("What does the rate control? / The step size", "What does the rate set? / The step size"),
    ("Wofuer steht DNS? / Domain Name Sytem", "Wofür steht DNS? / Domain Name System"),
    ("What does a neuron compute? / A weighted sum of inputs",
     "What does a single neuron compute? / A weighted sum of its inputs plus a bias"),
]  # fmt: skip
OTHER_CARD = [
    ("Capital of France? / Paris", "Capital of Spain? / Madrid"),
    ("Capital of France? / Paris", "Largest city of France? / Paris"),
    ("Capital of Austria? / Vienna", "Capital of Australia? / Canberra"),
    ("Who wrote Hamlet? / Shakespeare", "Who wrote Macbeth? / Shakespeare"),
    ("Who wrote Emma? / Jane Austen", "Who wrote Persuasion? / Jane Austen"),
    ("Who wrote the famous tragedy Hamlet? / Shakespeare",
     "Who wrote the famous tragedy Othello? / Shakespeare"),
    ("What is a plane? / A flat surface", "What is a planet? / A body that orbits a star"),
    ("Who wrote Emma? / The English novelist Jane Austen",
     "Who wrote Persuasion? / The English novelist Jane Austen"),
    ("Capital of France? / Paris", "Where is the Louvre? / Paris"),
    ("When did WWI end? / 1918", "When did WWII end? / 1945"),
    ("Is 7 prime? / Yes", "Is 11 prime? / Yes"),
    ("Is ReLU convex? / Yes", "Is ReLU continuous? / Yes"),
    ("Is Iran in Asia? / Yes", "Is Iraq in Asia? / Yes"),
    ("What is 2+2? / 4", "What is 2*2? / 4"),
    ("What is 12 x 12? / 144", "What is 12 x 13? / 156"),
    ("Derivative of sin x? / cos x", "Derivative of sinh x? / cosh x"),
    ("Derivative of $x^2$? / $2x$", "Derivative of $x^3$? / $3x^2$"),
    ("What is the L1 norm? / The sum of absolute values",
     "What is the L2 norm? / The root of the sum of squared values"),
    ("What is an alkane? / A hydrocarbon with single bonds",
     "What is an alkene? / A hydrocarbon with double bonds"),
    ("What is hypertension? / High blood pressure", "What is hypotension? / Low blood pressure"),
    ("What is a biotic factor? / A living part", "What is an abiotic factor? / A non-living part"),
    ("What is gradient descent? / Steps against the gradient",
     "What is stochastic gradient descent? / Steps against the gradient of a random batch"),
    ("When was Kant born? / 1724", "Where was Kant born? / Königsberg"),
    ("Lack of vitamin A causes? / Blindness", "Lack of vitamin C causes? / Scurvy"),
    ("Which gas is flammable? / Neon", "Which gas is not flammable? / Neon"),
    ("What is a type I error? / A false positive", "What is a type II error? / A false negative"),
    ("dog / Hund", "Hund / dog"),
    ("Derivative of sin? / cos", "Derivative of cos? / -sin"),
    ("What is $f'(0)$? / 1", "What is $f''(0)$? / 1"),
    ("Derivative of $e^x$? / $e^x$", "Second derivative of $e^x$? / $e^x$"),
    ("Worst-case time of merge sort? / $O(n \\log n)$",
     "Worst-case time of heap sort? / $O(n \\log n)$"),
    ("Mean of a Poisson law? / $\\lambda$", "Variance of a Poisson law? / $\\lambda$"),
    ("What is P(A|B)? / P(A and B) over P(B)", "What is P(B|A)? / P(A and B) over P(A)"),
    ("What is a group? / A set with an associative operation and inverses",
     "What is an abelian group? / A set with an associative commutative operation and inverses"),
    ("What is a set? / An unordered collection", "What is a list? / An ordered collection"),
    ("What is abduction? / Movement away from the midline",
     "What is adduction? / Movement toward the midline"),
    ("When was Kant born? / In Prussia in 1724", "Where was Kant born? / In Prussia"),
    ("Definition / A group is a set with an operation",
     "Definition / A ring is a set with two operations"),
    ("《哈姆雷特》的作者是谁？ / 莎士比亚", "《麦克白》的作者是谁？ / 莎士比亚"),
    ("==Paris== is in ==France== / x", "==Rome== is in ==Italy== / x"),
]  # fmt: skip


def guids_before_and_after(notes, before, after):
    old = {note.guid for note in notes.write(before).build().notes}
    return old, {note.guid for note in notes.replace(after).build().notes}


@pytest.mark.parametrize("file", ["a.md", "week 2/b.md"])
@pytest.mark.parametrize(("before", "after"), SAME_CARD)
def test_an_edit_keeps_the_guid(notes, before, after, file):
    old, new = guids_before_and_after(notes, card(before) + OTHER, {file: OTHER + card(after)})
    assert old == new


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("What is the range of tanh? / (-1, 1)", "Between which values does tanh lie? / (-1, 1)"),
        ("What organ makes bile? / Liver", "Which part of the body produces bile? / Liver"),
    ],
)
def test_a_short_answer_in_the_same_spot_carries_a_rewritten_question(notes, before, after):
    old, new = guids_before_and_after(notes, card(before) + OTHER, card(after) + OTHER)
    assert old == new


@pytest.mark.parametrize(("before", "after"), OTHER_CARD)
def test_a_look_alike_gets_its_own(notes, before, after):
    before, after = (card(sides).replace(" #card\nx", " #card") for sides in (before, after))
    old, new = guids_before_and_after(notes, before + OTHER, after + OTHER)
    assert len(old & new) == 1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Definition / A set with an inverse", "Definition / A set with two operations"),
        ("What is the time complexity? / $O(n \\log n)$", "What is the time complexity? / $O(n)$"),
    ],
)
def test_one_question_about_another_subject_is_another_card(notes, old, new):
    for before, after in [
        (f"# Groups\n{card(old)}", f"# Rings\n{card(new)}"),
        ({"Groups.md": card(old)}, {"Rings.md": card(new)}),
    ]:
        assert not set.intersection(*guids_before_and_after(notes.replace({}), before, after))


def test_a_common_question_does_not_carry_history_to_a_related_note(notes):
    shared = {"Ring.md": card("Properties / Has a unit")}
    before = {"Span.md": card("Properties / In a vector space, it holds all combinations")}
    after = {"Span/Basis.md": card("Properties / In a vector space, all have one size")}
    assert (
        len(set.intersection(*guids_before_and_after(notes, shared | before, shared | after))) == 1
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("What is a p-value? / A chance of error", "What is a p-value? / How rare the data are"),
        ("What is Ohms law? / V = IR", "What is Ohm's law? / $V = I R$"),
        ("How do you list files? / `ls`", "Which command lists files? / `ls`"),
        ("Proof / Halve the interval and keep the sign change",
         "Proof / Halve the interval again and keep the sign change"),
    ],
)  # fmt: skip
def test_a_card_can_be_reworded_on_its_way_to_another_subject(notes, before, after):
    old, new = guids_before_and_after(
        notes, {"Physics.md": card(before) + OTHER}, {"Physics.md": OTHER, "Exam.md": card(after)}
    )
    assert old == new


def test_twins_in_related_notes_stay_apart(notes):
    text = "Theorem / Each context-free grammar has an equivalent one in {} normal form"
    before, after = ({f"{name}.md": card(text.format(name))} for name in ("Chomsky", "Greibach"))
    assert not set.intersection(*guids_before_and_after(notes, before, after))


def test_one_of_several_like_questions_is_known_by_its_neighbours(notes):
    def example(*answers):
        return "".join(card(f"Example / {answer}") for answer in answers)

    before = example("Squares are convex", "Two is prime", "Zero is even")
    reworded = "The smallest of all prime numbers, and the only odd one out"
    old, new = guids_before_and_after(
        notes, before, example("Squares are convex", reworded, "Zero is even")
    )
    assert old == new


def test_identical_cards_follow_their_headings_into_files(notes):
    text = card("Example / The integers")
    groups, rings = notes.write(f"# Groups\n{text}# Rings\n{text}").build().notes
    after = notes.replace({"a/Rings.md": text, "b/Groups.md": text}).build().notes
    assert [note.guid for note in after] == [rings.guid, groups.guid]


def test_a_file_is_renamed_while_all_its_cards_are_edited(notes):
    text = "# Groups\n" + card("Definition / A set with an associative operation, {} and inverses")
    text += card("Example / {}")
    before, after = text.format("a unit", "Integers"), text.format("an identity", "Rotations")
    old, new = guids_before_and_after(notes, {"lec1.md": before}, {"Algebra.md": after})
    assert old == new


def test_editing_a_setup_keeps_the_cards_that_share_it(notes):
    text = (
        "> [!example] One step\n> Let the loss be $w^2$, and {} at $w=3$ with a rate of 0.1.\n>\n"
        "> What is the gradient? #card\n> 6\n>\n> What is the loss? #card\n> 9\n"
    )
    old, new = guids_before_and_after(notes, text.format("start"), text.format("begin"))
    assert old == new


def test_pictures_with_like_names_are_different_answers(notes):
    def organs(*times):
        return "".join(card(f"Which organ? / ![[Pasted image {time}.png]]") for time in times)

    assert len(set.intersection(*guids_before_and_after(notes, organs(1, 2), organs(1, 3)))) == 1


def test_repeated_questions_stay_apart(notes):
    def by_answer():
        return {note.back.split()[0][3:]: note.guid for note in notes.build().notes}

    answers = ["Groups have inverses", "Rings have two operations", "Fields allow division"]
    notes.write("".join(card(f"Definition / {answer}") for answer in answers))
    old = by_answer()
    answers = ["Lattices are ordered", "Fields allow exact division", "Groups have inverses"]
    notes.write("".join(card(f"Definition / {answer}") for answer in answers))
    new = by_answer()
    assert (new["Fields"], new["Groups"]) == (old["Fields"], old["Groups"])
    assert new["Lattices"] not in old.values()


def test_short_answers_that_trade_places_stay_with_their_subjects(notes):
    def build(sine, square):
        files = {"Sine.md": card(f"Convex? / {sine}"), "Square.md": card(f"Convex? / {square}")}
        return [note.guid for note in notes.write(files).build().notes]

    assert build("Yes", "No") == build("No", "Yes")


def test_a_copy_is_new_and_the_original_keeps_its_history(notes):
    text = card("What is an epoch? / One pass over the data.")
    [old] = notes.write({"m.md": text}).build().notes
    copy, original = notes.write({"a.md": text}).build().notes
    assert original.guid == old.guid != copy.guid


def test_an_original_that_is_edited_beside_its_copy_keeps_its_history(notes):
    [old] = notes.write({"Sine.md": card("Is it convex? / Yes")}).build().notes
    notes.write({"Sine.md": card("Is it convex? / No"), "Square.md": card("Is it convex? / Yes")})
    assert notes.build().notes[0].guid == old.guid


def test_a_card_that_was_cut_comes_back_builds_later(notes):
    text = card("What is an epoch? / One pass over the data.")
    old = notes.write(OTHER + text).guids()
    assert len(notes.write(OTHER).build().changes.removed) == 1
    assert not notes.build().changes.removed
    assert notes.write({"b.md": text}).guids() == old


def test_long_questions_that_differ_in_the_middle_are_different_cards(notes):
    start, end = "Read this long setup. " * 20, " Now think about it." * 10
    before, after = card(f"{start}x = 1{end} / One"), card(f"{start}y = 2{end} / Two")
    assert not set.intersection(*guids_before_and_after(notes, before, after))
