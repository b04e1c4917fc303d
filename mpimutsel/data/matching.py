"""Finding each sequence's tip in the tree."""

import re
from collections import Counter

from mpimutsel.data.alignment import Alignment
from mpimutsel.data.names import name_key, refuse_repeats
from mpimutsel.data.newick import BRANCH_MARK
from mpimutsel.data.tree import Tree
from mpimutsel.data.user_tree import UserTree
from mpimutsel.data.wording import counted, nearest, some_of
from mpimutsel.errors import InputError

MOST_NAMED = 5


def match_tree(alignment: Alignment, whole: UserTree) -> tuple[Tree, UserTree, list[str]]:
    """The tree of the sequences, as it is fitted and as it is written, and lines that say what was done."""
    all_tips = whole.tips
    by_key = _tips_by_name(whole)
    names = [_name_in_tree(title, by_key) for title in alignment.titles]
    numbers = [str(number + 1) for number in range(len(names))]
    notes = list(whole.notes)
    if not any(names) and len(all_tips) == len(names) and all(number in by_key for number in numbers):
        notes.append("The tree's tips are numbers: read as places in the alignment, as PAML does.")
        taxa, tips = alignment.titles, [by_key[number] for number in numbers]
    else:
        taxa = tuple(names)
        _refuse_strangers(alignment, names, by_key, whole)
        tips = [by_key[name_key(name)] for name in names]
        refuse_repeats(taxa, "sequence")
        refuse_repeats((whole.labels[tip] for tip in tips), "sequence")

    if spare := sorted(set(all_tips).difference(tips)):
        labels = [whole.labels[tip] for tip in spare]
        notes.append(f"Pruned {counted(len(spare), 'tip')} without a sequence from the tree: {some_of(labels)}.")
    user_tree, number = whole.pruned(tips)
    return user_tree.unrooted([number[tip] for tip in tips], taxa), user_tree, notes


def _tips_by_name(tree: UserTree) -> dict[str, int]:
    """A tip such as `human#1` also goes by `human`, unless others do."""
    labels = {tip: tree.labels[tip] for tip in tree.tips}
    unmarked = {tip: name_key(BRANCH_MARK.sub("", label)) for tip, label in labels.items()}
    uses = Counter(unmarked.values())
    by_key = {key: tip for tip, key in unmarked.items() if uses[key] == 1}
    return by_key | {name_key(label): tip for tip, label in labels.items()}


def _name_in_tree(title: str, by_key: dict[str, int]) -> str:
    """The most words from the title's start that name a tip; the rest is a description."""
    starts = (title[: word.end()] for word in reversed(list(re.finditer(r"\S+", title))))
    return next((start for start in starts if name_key(start) in by_key), "")


def _refuse_strangers(alignment: Alignment, names: list[str], by_key: dict[str, int], tree: UserTree) -> None:
    strangers = [title for title, name in zip(alignment.titles, names, strict=True) if not name]
    if not strangers:
        return
    taken = {by_key[name_key(name)] for name in names if name}
    free = [tree.labels[tip] for tip in tree.tips if tip not in taken] or [tree.labels[tip] for tip in tree.tips]
    hints = [f"{title} (nearest tip: {nearest(title, free)})" for title in strangers[:MOST_NAMED]]
    raise InputError(
        f"the tree has no tip for {counted(len(strangers), 'sequence')}: "
        f"{some_of(hints + strangers[MOST_NAMED:], MOST_NAMED)}. Mend the names, or remove such sequences."
    )
