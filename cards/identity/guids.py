"""Where guids come from. Changing any of this would cut every card off from its reviews."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Set
from itertools import count

from cards.draft import Draft
from cards.text import digest

_GUID = re.compile("[0-9a-f]{16}")
_NAMES_GUID = "gradeck-"


def block_id_for(guid: str) -> str:
    """The block id, without its `^`, that gives a card this guid. Empty if that is not ours."""
    return _NAMES_GUID + guid if _GUID.fullmatch(guid) else ""


def named_guid(block_id: str) -> str:
    guid = block_id.removeprefix(_NAMES_GUID)
    return guid if guid != block_id and _GUID.fullmatch(guid) else ""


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
    named = {named_guid(drafts[at].block_id): at for at in sorted(drafts, reverse=True)}
    guids = {at: guid for guid, at in named.items() if guid and guid not in taken}
    taken = {*taken, *guids.values()}
    twins: dict[tuple[str, str, str], count[int]] = defaultdict(count)
    for at in sorted(drafts.keys() - guids.keys(), key=lambda at: (drafts[at].file, at)):
        draft = drafts[at]
        key = (posixpath.basename(draft.file), draft.under, draft.wording)
        while (guid := digest(*key, str(next(twins[key])))) in taken:
            pass
        guids[at] = guid
    return guids
