"""`Worlds`: a weighted list of all that may have happened out of one seat's sight."""

import numpy as np

from cluedo_agents.inference.choices import Script, is_show
from cluedo_env.compiler import Record, count_bits, entry, kernel, lowest_bit
from cluedo_env.rules.chance import pick, random_bits
from cluedo_env.rules.history import UNSEEN_SHOW
from cluedo_env.rules.state import OWN
from cluedo_env.variant.cards import FACE_DOWN, MAX_ROW, NOBODY

Array = np.ndarray
_GROWTH = 4  # how many times the list may outgrow the deals that were asked for, by branching
_FAINT = 2e-5  # of the weight
_MOST_COPIES = 256  # of one deal, for the ways in which its unseen cards may have been shown


@kernel
def note_show(own: Record, shower: int, asker: int, card: int) -> None:
    """Add a shown card to the knowledge of one of the two seats that it passed between."""
    if own.seat == shower:
        own.shown[asker] |= 1 << card
    else:
        own.seen[shower] |= 1 << card
        own.revision += 1


@kernel
def note_peek(own: Record, position: int, card: int) -> None:
    own.row[position] = card
    own.seen[FACE_DOWN] |= 1 << card
    own.revision += 1


@entry
def _tell(owns: Array, cards: Array, shower: int, asker_or_position: int) -> None:
    for number in range(len(owns)):
        if shower == FACE_DOWN:
            note_peek(owns[number], asker_or_position, cards[number])
        else:
            note_show(owns[number], shower, asker_or_position, cards[number])


@entry
def _list_shows(script: Script, shows: Array) -> int:
    """Write for each show its step, its seat, the cards that it may be of, and the card if we saw it."""
    variant = script.variants[0]
    count = 0
    for index in range(len(script.steps)):
        step = script.steps[index]
        if is_show(variant, step.action):
            shows[count, 0] = index
            shows[count, 1] = step.seat
            shows[count, 2] = script.tables[index].question or variant.cards.all
            shows[count, 3] = NOBODY if step.action == UNSEEN_SHOW else step.action - variant.first_action.show
            count += 1
    return count


def list_shows(script: Script) -> Array:
    """By show: its step, its seat, the mask of the cards asked for, and the card or else NOBODY."""
    shows = np.empty((len(script.steps), 4), np.int64)
    return shows[: _list_shows(script, shows)]


@entry
def _count_ways(deals: Array, shows: Array, ways: Array, log_chances: Array) -> None:
    """By deal: in how many ways the unseen shows can have gone, and the log of the seen ones' chance at random."""
    for index in range(len(deals)):
        unseen = seen = 1.0
        for show in range(len(shows)):
            options = count_bits(deals[index, shows[show, 1]] & shows[show, 2])
            if shows[show, 3] == NOBODY:
                unseen = min(unseen * options, _MOST_COPIES + 1.0)
            else:
                seen *= options
            if seen > 1e100:
                log_chances[index] -= np.log(seen)
                seen = 1.0
        ways[index] = unseen
        log_chances[index] -= np.log(seen)


@entry
def _fill_shows(deals: Array, shows: Array, listed: int, numbers: Array, rng_key: int, cards: Array) -> None:
    """A world's number counts through the ways of the first `listed` shows. Without one they are drawn, as the rest."""
    for world in range(len(deals)):
        number = numbers[world]
        for show in range(len(shows)):
            options = deals[world, shows[show, 1]] & shows[show, 2]
            if shows[show, 3] != NOBODY:
                cards[show, world] = shows[show, 3]
            elif count_bits(options) > 1 and (number < 0 or show >= listed):
                cards[show, world] = pick(random_bits(rng_key, show, world), options)
            else:
                if count_bits(options) > 1:
                    number, skipped = divmod(number, count_bits(options))
                    for _ in range(skipped):
                        options &= options - 1
                cards[show, world] = lowest_bit(options)


def effective_count(weights: Array) -> float:
    """How many equally weighted worlds would be as precise as these."""
    return float(weights.sum() ** 2 / np.square(weights).sum()) if weights.any() else 0.0


class Worlds:
    """A world is a deal, with the order of its face-down row and the card of every show, as far as those matter yet.

    The likelihoods of known policies are kept apart from `prior`, and are relative to play at random. A rival's play
    depends only on what that rival knows, so a world's weight is a product over the rivals.
    """

    def __init__(self, deals: Array, exact: bool, most: int, rng: np.random.Generator) -> None:
        self.exact = exact
        self.deals = deals
        self.rows: Array = np.full((len(deals), MAX_ROW), NOBODY, np.int8)
        self.prior: Array = np.ones(len(deals))
        self.likelihoods: dict[int, Array] = {}
        """By seat, an array by [world, candidate], into which the candidates' prior weights are multiplied."""
        self.log_scales: dict[int, float] = {}
        """By seat, what has been divided out of those."""
        self.knowledge: dict[int, Array] = {}
        """By seat, a number for each world that is the same wherever the seat knows the same."""
        self.owns: dict[int, Array] = {}
        """By seat, the OWN record of each such number."""
        self._most = most
        self._rng = rng
        # Copying all earlier shows at each branching would take quadratic time. So each batch of shows is kept as it
        # came, with the place that its worlds had in the batch before, or None if that is their own place.
        self._batches: list[tuple[Array, Array | None]] = []
        self._ancestors: Array | None = None

    def __len__(self) -> int:
        return len(self.deals)

    def follow(self, seat: int, priors: list[float]) -> None:
        """Begin to keep a seat's knowledge, and the likelihoods of its candidates."""
        hands, self.knowledge[seat] = np.unique(self.deals[:, seat], return_inverse=True)
        owns = self.owns[seat] = np.zeros(len(hands), OWN)
        owns["seat"] = seat
        owns["hand"] = hands
        owns["row"] = NOBODY
        self.likelihoods[seat] = np.tile(priors, (len(self), 1))
        self.log_scales[seat] = 0.0

    def weights(self) -> Array:
        weights = self.prior.copy()
        for likelihood in self.likelihoods.values():
            weights *= likelihood.sum(1)
        return weights

    def keep(self, indices: Array) -> None:
        """Keep these worlds alone. An index may come several times."""
        self.deals = self.deals.take(indices, 0)
        self.rows = self.rows.take(indices, 0)
        self.prior = self.prior.take(indices)
        self.likelihoods = {seat: each.take(indices, 0) for seat, each in self.likelihoods.items()}
        self.knowledge = {seat: each.take(indices) for seat, each in self.knowledge.items()}
        self._ancestors = indices.astype(np.int32) if self._ancestors is None else self._ancestors.take(indices)

    def branch(self, options: Array) -> Array:
        """Split each world evenly among its options, a mask of cards, and return the card of each new world.

        A world with no option goes. Where the list would grow too long, each world draws one option.
        """
        counts = np.bitwise_count(options).astype(np.int64)
        if counts.sum() <= self._most * (_GROWTH if self.exact else 1):
            self.prior = self.prior / np.maximum(counts, 1)
            parents = np.repeat(np.arange(len(self)), counts)
            skipped = np.arange(len(parents)) - (counts.cumsum() - counts)[parents]
        else:
            self.exact = False
            parents = np.flatnonzero(counts)
            skipped = (self._rng.random(len(parents)) * counts[parents]).astype(np.int64)
        options = options[parents]
        if not (len(parents) == len(self) and counts.all()):
            self.keep(parents)
        for number in range(skipped.max(initial=0)):
            options &= options - (skipped > number)
        return np.bitwise_count((options & -options) - 1).astype(np.int8)

    def look_at(self, position: int) -> None:
        """Settle which card lies at a place of the face-down row, if that is still open."""
        if len(self) and self.rows[0, position] == NOBODY:
            masks = np.where(self.rows == NOBODY, 0, 1 << self.rows.astype(np.int32).clip(0))
            cards = self.branch(self.deals[:, FACE_DOWN] & ~masks.sum(1, dtype=np.int32))
            self.rows[:, position] = cards

    def add_shows(self, cards: Array) -> None:
        """Note the cards of further shows, by [show, world]."""
        self._batches = [*self._batches, (cards.astype(np.int8, copy=False), self._ancestors)]
        self._ancestors = None

    def shows(self, indices: Array | None = None) -> Array:
        """By [show, world], the cards shown in all worlds or in some."""
        if indices is None and self._ancestors is None and len(self._batches) == 1:
            return self._batches[0][0]
        places = np.arange(len(self)) if indices is None else indices
        places = places if self._ancestors is None else self._ancestors[places]
        parts = [np.empty((0, len(places)), np.int8)]
        for cards, ancestors in reversed(self._batches):
            parts.append(cards.take(places, 1))
            places = places if ancestors is None else ancestors[places]
        return np.concatenate(parts[::-1])

    def play_out(self, script: Script, weighed_steps: int) -> None:
        """Fill in all of a script's peeks and shows at once, where no known policy has to be asked on the way.

        A deal is copied for each way in which the unseen shows of the first steps can have gone, as far as there is
        room. Otherwise they are drawn.
        """
        first = script.variants["first_action"][0]
        actions = script.steps["action"]
        for action in actions[(actions >= first["peek"]) & (actions < first["ask"])].tolist():
            self.look_at(action - int(first["peek"]))
        shows = list_shows(script)
        listed = int(np.searchsorted(shows[:, 0], weighed_steps))
        ways = np.empty(len(self), np.int64)
        log_chances = np.zeros(len(self))
        _count_ways(self.deals, shows[:listed], ways, log_chances)
        room = min(max(self._most // len(self), 1), _MOST_COPIES)
        copies = np.minimum(ways, room)
        self.prior = self.prior * np.exp(log_chances - log_chances.max()) / copies
        parents = np.repeat(np.arange(len(self)), copies)
        numbers = np.arange(len(parents)) - (copies.cumsum() - copies)[parents]
        numbers[ways[parents] > room] = -1
        if len(parents) > len(self):
            self.keep(parents)
        cards = np.empty((len(shows), len(self)), np.int8)
        _fill_shows(self.deals, shows, listed, numbers, int(self._rng.integers(1 << 62)), cards)
        self.add_shows(cards)

    def tell(self, seat: int, cards: Array, shower: int, asker_or_position: int, keeps_order: bool) -> None:
        """The seat shows or sees these cards. A peek is a show by FACE_DOWN.

        Unless its policy `keeps_order`, knowledge is the same wherever the same cards have been seen and shown.
        """
        if seat not in self.knowledge:
            return
        keys, knowledge = np.unique(self.knowledge[seat] * 32 + cards, return_inverse=True)
        owns = self.owns[seat][keys // 32]
        _tell(owns, keys % 32, shower, asker_or_position)
        if not keeps_order:
            contents = np.hstack([owns["hand"][:, None], owns["seen"], owns["shown"], owns["row"]])
            _, examples, merged = np.unique(contents, return_index=True, return_inverse=True, axis=0)
            owns = owns[examples]
            knowledge = merged.ravel()[knowledge]
        self.knowledge[seat] = knowledge
        self.owns[seat] = owns

    def thin(self, may_sample: bool) -> None:
        """Drop the impossible worlds. If it may sample, keep only a few of the faint ones, which stand for the rest."""
        weights = self.weights()
        may_sample &= bool(weights.any())
        chances = np.minimum(weights / (_FAINT * weights.sum()), 1) if may_sample else weights > 0
        if chances.sum() < 0.9 * len(self):
            kept = np.flatnonzero(self._rng.random(len(self)) < chances)
            self.keep(kept)
            self.prior /= chances[kept]
            self.exact &= not may_sample
