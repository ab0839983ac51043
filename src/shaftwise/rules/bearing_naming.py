"""Which faults a channel's envelopes name. Strong families cast ghosts, so they are taken one at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from shaftwise.analysis.bearings.combs import (
    CONFIRMED,
    DEEP,
    DEPTH_HARMONICS,
    LIKELY,
    SURE,
    EnvelopeLines,
    Match,
)
from shaftwise.analysis.bearings.demodulation import SPIKY
from shaftwise.analysis.bearings.search import EnvelopeSearch, FaultFamily
from shaftwise.analysis.bearings.unexplained import INTERFERENCE_HZ, strongest_family
from shaftwise.machine.forcing import ForcingFrequency

# A second fault must have this share of the first one's depth, or it may be a product of the first.
SECOND_DEPTH = 0.5
# Of the seven harmonics of a cage that strikes.
CAGE_VISIBLE = 6


@dataclass(frozen=True, eq=False)
class Naming:
    """What a `search` shows.

    `doubtful` is near the threshold, `unexplained` is strong and fits nothing in the machine file, and `leader` is
    the likeliest fault, named or not.
    """

    search: EnvelopeSearch
    named: tuple[FaultFamily, ...]
    doubtful: FaultFamily | None
    unexplained: Match | None
    interference: Match | None
    leader: FaultFamily | None

    @property
    def row(self) -> int:
        """The row of the band that has the most to say."""
        match = self.unexplained or (self.leader and self.leader.match)
        return match.row if match else self.search.envelopes.deepest


def is_plain(family: FaultFamily) -> bool:
    """Whether these are strong impacts, that no reading of the odds can argue away."""
    return family.match.depth >= DEEP and (family.spiky or family.whitened >= SURE) and family.main >= LIKELY


def in_lines(family: FaultFamily) -> bool:
    """Whether its lines are sure. Tones beat and mimic a family, but whitening removes them, and they are not spiky."""
    many = family.fault.kind != "cage" or family.match.visible.sum() >= CAGE_VISIBLE
    real = family.whitened >= CONFIRMED or is_plain(family)
    return family.match.log_odds >= SURE and family.main >= LIKELY and real and many


def in_bursts(family: FaultFamily) -> bool:
    """Whether it shows only as broad humps."""
    return family.bursts >= 1 and not in_lines(family)


def name_faults(search: EnvelopeSearch, faults: Sequence[ForcingFrequency]) -> Naming:
    """Which of these faults the search shows."""
    interference, lines, with_shafts = search.without_interference(*faults)
    ranked = sorted((search.family(fault, lines) for fault in faults), key=_precedence, reverse=True)
    leader = ranked[0] if ranked else None
    if leader and (in_lines(leader) or in_bursts(leader)):
        return Naming(
            search, (leader, *_further(search, lines, leader, faults)), None, None, interference, leader
        )
    unexplained = strongest_family(with_shafts, search.own_shaft_hz, search.top_hz)
    return Naming(
        search, (), next(_doubtful(search, ranked, with_shafts), None), unexplained, interference, leader
    )


def _precedence(family: FaultFamily) -> tuple[bool, bool, float]:
    """Plain impacts rank by depth. Of faint families only the likeliest can be named, confirmed or not."""
    if is_plain(family) and in_lines(family) and family.fault.kind != "cage":
        return True, True, family.match.depth
    return False, family.bursts >= 1, family.match.log_odds


def _further(
    search: EnvelopeSearch, lines: EnvelopeLines, first: FaultFamily, faults: Sequence[ForcingFrequency]
) -> Iterator[FaultFamily]:
    """The faults that are still plain when the lines of those before them are set aside."""
    spacings = [search.own_shaft_hz, *(fault.hz(search.shaft_hz) for fault in faults if fault.kind == "cage")]
    # Any damage is carried round, or passed over, by the cage.
    last, remaining = first, [fault for fault in faults if fault.kind not in ("cage", first.fault.kind)]
    while remaining and in_lines(first):
        lines = lines.without(search.explained_by(last.match.hz, spacings))
        last = max((search.family(fault, lines) for fault in remaining), key=_precedence)
        if not (in_lines(last) and is_plain(last) and last.match.depth >= SECOND_DEPTH * first.match.depth):
            return
        yield last
        remaining.remove(last.fault)


def _doubtful(
    search: EnvelopeSearch, ranked: Sequence[FaultFamily], with_shafts: EnvelopeLines
) -> Iterator[FaultFamily]:
    for each in ranked:
        # Lines that pass the threshold without being confirmed, or that come near it and are.
        odds = each.match.log_odds
        if (odds >= SURE and each.main >= CONFIRMED) or (odds >= LIKELY and each.whitened >= CONFIRMED):
            yield each
    faults = [each.fault for each in ranked if each.fault.kind != "cage"]
    # A family that has slipped into step with a shaft harmonic was set aside with it.
    for each in (search.family(fault, with_shafts) for fault in faults):
        if each.whitened >= SURE and each.match.depth >= DEEP / 2:
            yield each
    # So was one that lies on a supply or blade line, which makes no such strong and spiky modulation.
    everything, spiky = EnvelopeLines.of(search.envelopes, ()), search.envelopes.spikiness >= SPIKY
    possible = search.envelopes.depths.values[spiky].max(initial=0) * DEPTH_HARMONICS**0.5 >= 2 * DEEP
    for each in (search.family(fault, everything) for fault in faults if possible):
        strong = each.spiky and each.match.log_odds >= SURE and each.match.depth >= 2 * DEEP
        if strong and each.match.band.high_hz <= INTERFERENCE_HZ:
            yield each
