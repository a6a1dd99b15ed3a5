"""Narrows a table's layouts and marks to those that its entries leave open."""

from collections.abc import Callable
from itertools import product
from typing import TypeVar

import numpy as np

from tttlab.bots.conventions import FIELD_OF, mark_name
from tttlab.bots.reading import CELL_ORDERS, HIGHEST, LOWEST, Pins, Unreadable
from tttlab.bots.tables.entries import CODES, MOVES, POSITION_VALUES, Entries
from tttlab.bots.tables.layouts import Layout, Mask, View
from tttlab.game.rules import MARKS
from tttlab.game.tictactoe import LEGAL

_Option = TypeVar("_Option")
MOST, _MARGIN = 0.8, 0.15  # shares of a table's entries
CLEAR, _SURE, _CLEAR_LEAD = 0.5, 0.65, 0.25  # of `View.wins_marked`


def _wins_marked(view: View) -> float:
    return max(view.wins_marked.values())


def wins_are_lowest(view: View) -> bool:
    return view.layout.table.kind != MOVES and view.wins_marked[LOWEST] > CLEAR


def _by_wins(options: list[_Option], marked: Callable[[_Option], float]) -> list[_Option]:
    """Those that the values of winning moves leave open."""
    best = max(map(marked, options), default=0)
    return [each for each in options if best < CLEAR or marked(each) > best - _CLEAR_LEAD]


def _refuse_nan(layout: Layout) -> None:
    table, is_nan = layout.table, layout.by_field(layout.table.is_nan) == 1
    for view in layout.all_views:
        # NaN on a taken field is a mask.
        rows = is_nan if view.is_after else (is_nan & LEGAL[view.positions]).any(axis=1)
        for row in np.flatnonzero(rows & (view.positions >= 0))[:1]:
            board = [table.symbols[cell] for cell in table.cells[row]]
            raise Unreadable(f"it holds NaN for the board {board}", needs_glue=False)


def _possible_layouts(table: Entries, pins: Pins) -> list[Layout]:
    """The most usual first."""
    empties = [n for n in (2, 1, 0) if str(table.symbols[n]).upper() not in tuple(MARKS)]
    if pins.marks:
        blank = pins.marks.split(",")[2].strip().lower()
        empties = [n for n in range(3) if mark_name(table.symbols[n]).lower() == blank]
    forms: list[str | None] = [None]
    orders = ["by-rows"]
    if table.kind != POSITION_VALUES:
        forms = [form for form, names in FIELD_OF.items() if {*table.moves} <= {*names}]
        forms = [form for form in forms if pins.moves in (None, form)]
        if table.coded:
            orders.append("backwards")
        if len(table.cells) > 50 and all(type(move) is int for move in table.moves):
            orders = list(dict.fromkeys([*orders, *CELL_ORDERS]))
    if pins.board in CELL_ORDERS:
        orders = [pins.board]
    return [Layout(table, *parts) for parts in product(empties, orders, forms)]


def open_layouts(table: Entries, pins: Pins, *, growing: bool) -> list[Layout]:
    """Those in which the players take turns, and values go with free fields or else with wins."""

    def fit(layout: Layout) -> float:
        return layout.share_in_turn + layout.share_on_free

    def marked(layout: Layout) -> float:
        return max(map(_wins_marked, layout.views), default=0)

    layouts = _possible_layouts(table, pins)
    best = max(map(fit, layouts), default=0)
    layouts = [each for each in layouts if fit(each) > best - _MARGIN]
    if table.coded and len(table.cells) < CODES / 2:  # only training has touched those
        layouts = [each for each in layouts if each.share_in_turn > MOST]
    if layouts:
        _refuse_nan(layouts[0])
    if len(layouts) > 1:
        layouts = _by_wins(layouts, marked)
    if not (growing or (pins.marks and pins.moves)):
        layouts = [each for each in layouts if each.share_on_free > MOST or marked(each) > _SURE]
    # An unusual order or form needs evidence, but the digits of a number run either way as often.
    usual: dict[tuple[int, bool], Layout] = {}
    for layout in layouts:
        usual.setdefault((layout.empty, table.coded and layout.order == "backwards"), layout)
    return list(usual.values())


def _outweighs(these: Mask, those: Mask) -> bool:
    return bool((these & ~those).sum() >= 5 + 10 * (those & ~these).sum())


def _explains_more(one: View, other: View) -> bool:
    """Whether many more entries can occur or, in a table that training has filled, follow on."""
    used = one.positions >= 0
    if _outweighs(used, other.positions >= 0):
        return True
    if one.is_after or one.leads_on.sum() < 0.98 * used.sum():
        return False
    return _outweighs(one.leads_on, other.leads_on) and one in _by_wins([one, other], _wins_marked)


def _wins_before(one: View, other: View) -> bool:
    """Whether its line is worth more on the boards where both marks can complete one."""
    leads = one.takes_win - other.takes_win
    is_clear = not one.is_after and one.wins_marked[HIGHEST] > CLEAR and not wins_are_lowest(other)
    return is_clear and bool((leads == 2).sum() >= 10 + 3 * (leads == -2).sum())


def open_views(layout: Layout, seat: int, pins: Pins) -> list[View]:
    """The marks that it may have in this seat, by the boards that occur and by its wins."""
    views = [view for view in layout.views if view.seat == seat and pins.allow(view.marks, seat)]
    views = [view for view in views if not any(_explains_more(other, view) for other in views)]
    if len(views) < 2:
        return views
    left = _by_wins(views, _wins_marked)
    left = [view for view in left if not any(_wins_before(other, view) for other in left)]
    if layout.table.kind == MOVES:  # no reward is in it, and its author may put blocking first
        return list(dict.fromkeys([*left, views[0]]))
    return [view for view in left if not wins_are_lowest(view)] or left
