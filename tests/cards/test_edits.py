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
    ("What is a vanishing gradient? / Gradients shrink as they pass back through layers",
     "Why do deep nets learn slowly? / Gradients shrink quickly as they pass back through layers"),
    ("Which tuning strategies are there? / To do",
     "Which parameter tuning strategies are there? / Grid search and random search"),
    ("Who painted Guernica? / Picasso", "Who drew Guernica? / Picasso"),
    ("什么是 进程和线程的区别？ / 待补充", "什么是 `进程和线程的区别`？ / 进程拥有资源"),
    ("日本の首都は？ / 京都", "日本の首都は？ / 東京"),
    ("光合成とは / 光で養分を作ること", "光合成とは何か / 植物が光で養分を作ること"),
    ("세포의 발전소는? / 미토콘드리아", "ATP를 만드는 소기관은? / 미토콘드리아"),
    ("Что такое эпоха? / Один проход по даным", "Дайте определение эпохи / Один проход по данным"),
    ("ما عاصمة مصر؟ / القاهرة", "اذكر عاصمة جمهورية مصر / القاهرة"),
    ("เมืองหลวงของไทย / กรุงเทพ", "เมืองหลวงของประเทศไทย / กรุงเทพฯ"),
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
    ("Capital of Austria? / Vienna", "Capital of Australia? / Canberra"),
    ("What is a plane? / A flat surface", "What is a planet? / A body that orbits a star"),
    ("When did WWI end? / 1918", "When did WWII end? / 1945"),
    ("What is 12 x 12? / 144", "What is 12 x 13? / 156"),
    ("What is the L1 norm? / The sum of absolute values",
     "What is the L2 norm? / The root of the sum of squared values"),
    ("What is an alkane? / A hydrocarbon with single bonds",
     "What is an alkene? / A hydrocarbon with double bonds"),
    ("What is hypertension? / High blood pressure",
     "What is hypotension? / Low blood pressure"),
    ("When was Kant born? / 1724", "Where was Kant born? / Königsberg"),
    ("Lack of vitamin A causes? / Blindness", "Lack of vitamin C causes? / Scurvy"),
    ("dog / Hund", "Hund / dog"),
    ("Derivative of sin? / cos", "Derivative of cos? / -sin"),
    ("What is abduction? / Movement away from the midline",
     "What is adduction? / Movement toward the midline"),
    ("中国的首都是哪里？ / 北京", "法国的首都是哪里？ / 巴黎"),
    ("犬 / いぬ", "猫 / ねこ"),
    ("Столица Франции? / Париж",
     "Столица Испании? / Мадрид"),
]  # fmt: skip
LOOK_ALIKES = [
    ("Capital of France? / Paris", "Largest city of France? / Paris"),
    ("Who wrote Hamlet? / Shakespeare", "Who wrote Macbeth? / Shakespeare"),
    ("Who wrote Emma? / The English novelist Jane Austen",
     "Who wrote Persuasion? / The English novelist Jane Austen"),
    ("Capital of France? / Paris", "Where is the Louvre? / Paris"),
    ("Is 7 prime? / Yes", "Is 11 prime? / Yes"),
    ("What is 2+2? / 4", "What is 2*2? / 4"),
    ("What is a type I error? / A false positive",
     "What is a type II error? / A false negative"),
    ("Worst-case time of merge sort? / $O(n \\log n)$",
     "Worst-case time of heap sort? / $O(n \\log n)$"),
    ("《哈姆雷特》的作者是谁？ / 莎士比亚", "《麦克白》的作者是谁？ / 莎士比亚"),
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


@pytest.mark.parametrize(("before", "after"), LOOK_ALIKES)
def test_a_look_alike_in_place_is_an_edit_and_a_close_call(notes, before, after):
    old = notes.write(card(before) + OTHER).build().notes[0]
    build = notes.write(card(after) + OTHER).build()
    assert [build.notes[0].guid] == [old.guid] == list(build.history.close_calls())


@pytest.mark.parametrize(
    "after",
    [
        "What is an epoch? / A sweep",
        "What is an epoch here? / One pass over the data.",
    ],
)
def test_a_plain_edit_is_no_close_call(notes, after):
    notes.write(card("What is an epoch? / One pass over the data.")).build()
    build = notes.write(card(after)).build()
    assert build.changes.changed and not build.history.close_calls()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Definition / Closed, with inverses", "Definition / It has two operations"),
        ("Capital of France? / Paris", "Where is the Louvre? / Paris"),
    ],
)
def test_a_short_side_carries_no_history_to_another_place(notes, old, new):
    for before, after in [
        (f"# Groups\n{card(old)}", f"# Rings\n{card(new)}"),
        ({"Groups.md": card(old)}, {"Rings.md": card(new)}),
    ]:
        assert not set.intersection(*guids_before_and_after(notes.replace({}), before, after))


def test_a_block_id_counts_for_more_than_the_text(notes):
    text = "Why? #card\nSo.\n"
    [old] = notes.write(f"{text}^why").build().notes
    assert notes.write(f"{text}\nHow? #card\nThus.\n^why").guids()["How?"] == old.guid


def test_a_cloze_follows_its_sentence_when_the_gap_is_replaced(notes):
    before, after = (f"Capital: =={city}== #card" for city in ("Sydney", "Canberra"))
    old, new = guids_before_and_after(notes, before, after)
    assert old == new


def test_a_long_list_with_one_answer_keeps_its_order_when_all_of_it_is_edited(notes):
    def build(form):
        text = "".join(card(f"{form.format(n * 7919)} / Yes") for n in range(300))
        return [note.guid for note in notes.write(text).build().notes]

    assert build("Is {} composite?") == build("Is the number {} composite?")
