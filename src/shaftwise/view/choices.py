"""What the user has chosen to see. It all stands in the page's address, which can therefore be shared."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from shaftwise.results.shown_units import ShownUnits

Axis = Literal["Hz", "CPM", "orders"]
Scale = Literal["linear", "log"]
Name = Annotated[str, Field(max_length=300)]
# SQLite's integers end here.
MAX_ID = 2**63 - 1
Id = Annotated[int, Field(ge=0, le=MAX_ID)]


class Choices(BaseModel):
    """What is None follows the recording's finding. Frequencies are in Hz and times in seconds, whatever the `axis`.

    Attributes
    ----------
    rpm, bearing
        They take the place of the recording's own.
    start, end
        The part of a long recording that is analysed.
    over
        The recording to compare with: `baseline`, `none` or an id.
    band_low, band_high, whiten, envelope
        The band to demodulate, and whether its spectrum is in `depth` or in the channel's `unit`.
    shaft, average
        The number of the shaft whose synchronous average is shown, and whether that keeps the regular mesh.
    level, marked
        What the trend is of, and whether it marks this recording.
    low, high
        The span of the plot that is asked for.
    cursor, reach, step
        The cursor takes the highest point within `reach` of it or, with a `step`, the next peak to that side.
    family, spacing
        The cursor's further lines.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    id: Id
    channel: Name | None = None
    rpm: float | None = None
    bearing: Name | None = None
    start: float | None = None
    end: float | None = None
    over: Literal["baseline", "none"] | Id = "baseline"
    axis: Axis | None = None
    x: Scale = "linear"
    y: Scale | None = None
    unit: Name | None = None
    scaling: Literal["rms", "peak", "psd"] = "rms"
    lines: Literal["all", "found", "none"] = "all"
    band_low: float | None = None
    band_high: float | None = None
    whiten: bool | None = None
    envelope: Literal["depth", "unit"] = "depth"
    waterfall: Literal["visits", "time"] | None = None
    shaft: int | None = None
    average: Literal["whole", "difference"] = "difference"
    level: Name | None = None
    marked: bool = True
    low: float | None = None
    high: float | None = None
    cursor: float | None = None
    reach: float = 0.0
    step: int = 0
    family: Literal["single", "harmonics", "sidebands"] = "single"
    spacing: float | None = None

    def units(self, usual: ShownUnits) -> ShownUnits:
        """The units of sentences, which follow those of the plots."""
        velocity = self.unit if self.unit in ("mm/s", "in/s") else usual.velocity
        return ShownUnits(velocity, "CPM" if (self.axis or usual.frequency) == "CPM" else "Hz")

    def span(self, usual: tuple[float, float], whole: tuple[float, float]) -> tuple[float, float]:
        """What is asked for of the `whole`, or else the `usual`."""
        if self.low is None or self.high is None:
            return usual
        # A span that is moved over an edge keeps its width.
        shift = max(whole[0] - self.low, 0) + min(whole[1] - self.high, 0)
        low, high = max(self.low + shift, whole[0]), min(self.high + shift, whole[1])
        return (low, high) if low < high else usual
