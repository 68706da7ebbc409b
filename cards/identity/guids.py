"""Where guids come from. Changing any of this would cut every card off from its reviews."""

import posixpath
from collections import defaultdict
from collections.abc import Mapping, Set
from itertools import count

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
    named = {named_guid(drafts[at]): at for at in sorted(drafts, reverse=True)}
    guids = {at: guid for guid, at in named.items() if guid and guid not in taken}
    taken = {*taken, *guids.values()}
    twins: dict[tuple[str, str, str], count[int]] = defaultdict(count)
    for at in sorted(drafts.keys() - guids.keys(), key=lambda at: (drafts[at].file, at)):
        draft = drafts[at]
        key = (posixpath.basename(draft.file), draft.trail_text, draft.wording)
        while (guid := digest(*key, str(next(twins[key])))) in taken:
            pass
        guids[at] = guid
    return guids
