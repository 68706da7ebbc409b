"""`gradeck sync` on 10,000 cards, against the tests' server for a real Anki collection."""

import itertools
from collections.abc import Iterator

from anki.collection import Collection

from benchmarks.harness import GRADECK, Timing, measure, print_table, run, scratch, seconds
from tests.sync.server import Server

FILES, CARDS_PER_FILE = 200, 50
REVIEWS = 200


def timings() -> Iterator[tuple[str, Timing]]:
    with scratch() as folder:
        notes = folder / "notes"
        notes.mkdir()
        for file in range(FILES):
            numbers = range(file * CARDS_PER_FILE, (file + 1) * CARDS_PER_FILE)
            cards = (f"What is $f({n})$? #card\nIt is **{n * n}**, as shown.\n" for n in numbers)
            (notes / f"{file}.md").write_text("\n".join(cards))
        collection = Collection(str(folder / "collection.anki2"))
        edits, unseen = itertools.count(), []

        def edit() -> None:
            with (notes / "7.md").open("a") as file:
                file.write(f"Edit {next(edits)}.\n")

        def add() -> None:
            with (notes / "8.md").open("a") as file:
                file.write(f"\nWhich addition is number {next(edits)}? #card\nThis one.\n")

        def review(number: int = REVIEWS) -> None:
            for _ in range(number):
                card = collection.get_card(unseen.pop())
                card.start_timer()
                collection.sched.answerCard(card, 4)

        with Server(collection) as server:
            command = [*GRADECK, "sync", str(notes), "--anki", server.address]
            yield "The first", run(command)
            assert collection.card_count() == FILES * CARDS_PER_FILE
            unseen += collection.find_cards("")
            review(len(unseen) // 2)
            yield "Half of them reviewed in Anki", run(command)
            yield "Nothing changed", measure(command)
            yield f"{REVIEWS} reviews in Anki", measure(command, before=review)
            yield "One edit", measure(command, before=edit)
            assert len(collection.find_notes("Edit")) == 1
            yield "One new card", measure(command, before=add)
        collection.close()


def main() -> None:
    rows = (
        [name, seconds(timing.seconds), seconds(timing.cpu_seconds), timing.output.strip()]
        for name, timing in timings()
    )
    print_table([f"Sync of {FILES * CARDS_PER_FILE:,} cards", "Time", "CPU", "It said"], rows)


if __name__ == "__main__":
    main()
