"""The MQTT payload: one recording as a JSON object."""

import base64
import json
from datetime import datetime
from typing import Any

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from shaftwise.core.arrays import Floats
from shaftwise.core.errors import ShaftwiseError
from shaftwise.core.schema import Schema
from shaftwise.io.limits import MIB, check_channels, check_count
from shaftwise.io.stated import recognised
from shaftwise.monitor.times import seconds_of
from shaftwise.recording import Channel, Recording

# Two minutes of one channel at 25.6 kHz, in base64.
MAX_PAYLOAD_BYTES = 16 * MIB


class Message(Schema):
    """A channel is a list of numbers, or little-endian float32 in base64."""

    time: datetime | None = None
    sample_rate: PositiveFloat | None = None
    unit: str | None = None
    rpm: NonNegativeFloat | None = None
    channels: dict[str, Any]


def check_size(name: str, payload: bytes) -> None:
    """Refuse the message `name` if it is longer than `MAX_PAYLOAD_BYTES`."""
    check_count(name, len(payload), MAX_PAYLOAD_BYTES, "bytes for a message")


def read_message(name: str, payload: bytes) -> tuple[Recording, float | None]:
    """The recording, and its time in seconds since 1970 if the message gives one."""
    try:
        fields = json.loads(payload)
    except (ValueError, RecursionError) as error:
        raise ShaftwiseError(f"{name} is not JSON ({error}). Send one JSON object in UTF-8.") from None
    message = Message.parse(fields, name)
    if not message.channels:
        raise ShaftwiseError(f"{name} holds no signal. Put the samples in 'channels'.")
    check_channels(name, len(message.channels))
    channels = tuple(
        recognised(Channel(channel, _samples(values, name, channel), message.sample_rate, message.unit))
        for channel, values in message.channels.items()
    )
    return Recording(channels, name, message.rpm), seconds_of(message.time) if message.time else None


def _samples(values: object, name: str, channel: str) -> Floats:
    try:
        if isinstance(values, str):
            # The bytes may spell a signalling NaN, which the checks of the signal report.
            with np.errstate(invalid="ignore"):
                return np.frombuffer(base64.b64decode(values, validate=True), "<f4").astype(np.float64)
        if isinstance(values, list) and set(map(type, values)) <= {int, float, type(None)}:
            return np.array(values, dtype=np.float64)
    except (ValueError, OverflowError):
        pass
    raise ShaftwiseError(
        f"{name}: channel '{channel}' holds no samples. Send a list of numbers, or float32 in base64."
    )
