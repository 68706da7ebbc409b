"""What a build has to tell the user about their cards."""

from dataclasses import dataclass, field

from cards.identity.ledger import Entry


@dataclass
class Changes:
    """Guids. A card that both moved and changed counts as moved."""

    new: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    moved: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    new_decks: dict[str, list[str]] = field(default_factory=dict)
    """The moved cards that now belong in another deck."""

    def __str__(self) -> str:
        kinds = ("new", "changed", "moved", "removed")
        return ", ".join(f"{len(getattr(self, kind)):,} {kind}" for kind in kinds)

    def add(self, before: Entry | None, after: Entry) -> None:
        if before is None or not before.deck:
            self.new.append(after.guid)
        elif before.deck != after.deck and before.deck.casefold() != after.deck.casefold():
            self.moved.append(after.guid)
            self.new_decks.setdefault(after.deck, []).append(after.guid)
        elif before.file != after.file:
            self.moved.append(after.guid)
        elif before.content != after.content:
            self.changed.append(after.guid)
