"""Where guids come from. Changing any of this would cut every card off from its reviews."""

import posixpath
from collections.abc import Mapping, Set

from cards.anki.origins import origin_of
from cards.model import Draft
from cards.text import digest


def named_guid(draft: Draft) -> str:
    """The guid that the card's block id gives it, if `import` wrote that id."""
    origin = draft.block_id and origin_of(draft.block_id, bool(draft.gaps))
    return origin.guid if origin else ""


def published_guid(edition: str, block_id: str, is_cloze: bool = False) -> str:
    """Anki cannot turn a plain card into a cloze, so that takes another guid."""
    return digest("published", edition, block_id, "cloze" if is_cloze else "")


def other_guid(guid: str, reason: str, taken: Set[str]) -> str:
    """For a card that must not keep the guid which it has."""
    while (guid := digest(guid, reason)) in taken:
        pass
    return guid


def new_guids(drafts: Mapping[int, Draft], taken: Set[str]) -> dict[int, str]:
    """They follow from the cards' words, so the same notes give the same ids."""
    with_ids = sorted((at for at, draft in drafts.items() if draft.block_id), reverse=True)
    named = {named_guid(drafts[at]): at for at in with_ids}
    guids = {at: guid for guid, at in named.items() if guid and guid not in taken}
    taken = {*taken, *guids.values()}
    names = {file: posixpath.basename(file) for file in {draft.file for draft in drafts.values()}}
    twins: dict[tuple[str, str, str], int] = {}
    for at in sorted(sorted(drafts.keys() - guids.keys()), key=lambda at: drafts[at].file):
        draft = drafts[at]
        key = (names[draft.file], draft.trail_text, draft.wording)
        number = twins.get(key, 0)
        while (guid := digest(*key, str(number))) in taken:
            number += 1
        twins[key] = number + 1
        guids[at] = guid
    return guids
