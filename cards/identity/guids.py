"""Where guids come from. Changing any of this would cut every card off from its reviews."""

import posixpath
from collections import defaultdict
from collections.abc import Mapping, Set
from itertools import count

from cards.draft import Draft
from cards.text import digest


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
    guids = {}
    twins: dict[tuple[str, str, str], count[int]] = defaultdict(count)
    for at in sorted(drafts, key=lambda at: drafts[at].file):
        draft = drafts[at]
        key = (posixpath.basename(draft.file), draft.under, draft.wording)
        while (guid := digest(*key, str(next(twins[key])))) in taken:
            pass
        guids[at] = guid
    return guids
